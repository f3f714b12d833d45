"""A lab's studies, from Python."""

import sys
import weakref
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from visavis import opening
from visavis.accounts.history import Action, record_reading
from visavis.api.observing import Observing, Source
from visavis.exports.columns import columns_of
from visavis.exports.trial_rows import session_rows
from visavis.jobs.running import prepare_here
from visavis.lab import Lab
from visavis.observers.listing import models_table
from visavis.observers.models import remove_model, rename_model
from visavis.settings import load_settings
from visavis.studies.records import Study, all_studies, find_study, while_unchanged

if TYPE_CHECKING:
    import pandas as pd


def open_lab(folder: str | PathLike[str] | None = None) -> "OpenLab":
    """The lab in a data folder, by default your user data folder. A server may be using it."""
    settings = load_settings(None if folder is None else Path(folder).expanduser())
    return OpenLab(opening.open_lab(settings, create=False))


class OpenLab:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._close = weakref.finalize(self, lab.close)

    def studies(self) -> list[str]:
        """Their names."""
        return [each.name for each in all_studies(self._lab)]

    def study(self, name: str) -> "OpenStudy":
        return OpenStudy(self, find_study(self._lab, name).name)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<visavis lab in {self._lab.settings.data_folder}>"


class OpenStudy:
    """Each call reads the study afresh, so it sees what a server has stored since."""

    def __init__(self, owner: OpenLab, name: str) -> None:
        self._owner = owner  # Keeps the lab open.
        self._lab = owner._lab
        self.name = name

    def observe(
        self,
        model: Source,
        name: str | None = None,
        *,
        batch_size: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        replace: bool = False,
        progress: bool = True,
    ) -> list[str]:
        """Adds a model, which takes the study's trials, and returns the names that were added.

        `model` is a function of one trial, or with `batch_size` of a list of them; or a built-in
        model's name, with its `parameters`; or the path of a table of answers. With `replace` it
        may take the place of another model of that name. Notes go to standard error.
        """
        notify = partial(print, file=sys.stderr)
        options = (name, batch_size, parameters or {}, replace, progress)
        return Observing(self._lab, self._built(), notify, *options).add(model)

    def models(self) -> "pd.DataFrame":
        """Each model with its source, its state and its time."""
        import pandas as pd

        table = models_table(self._lab, find_study(self._lab, self.name))
        return pd.DataFrame(table.records(), columns=[each.name for each in table.headings])

    def rename_model(self, name: str, new_name: str) -> None:
        rename_model(self._lab, find_study(self._lab, self.name), name, new_name)

    def remove_model(self, name: str) -> None:
        """Deletes it with its answers."""
        remove_model(self._lab, find_study(self._lab, self.name), name)

    def trials(self, *, simulated: bool = False) -> "pd.DataFrame":
        """Every stored trial, with the export's columns. `simulated` adds simulated subjects."""
        from visavis.tabular.frames import as_frame

        study = self._built()
        record_reading(self._lab, study, Action.READ, "the trials")
        with while_unchanged(self._lab, study):
            columns = columns_of(self._lab, study)
            rows = [
                [*each.cells, *trial]
                for each in session_rows(self._lab, study, columns, simulated=simulated)
                for trial in each.trials()
            ]
        return as_frame(rows, list(columns.all))

    def _built(self) -> Study:
        study = find_study(self._lab, self.name)
        if not study.built and not study.problem:
            prepare_here(self._lab, study)
        return find_study(self._lab, self.name)

    def __repr__(self) -> str:
        return f"<visavis study {self.name}>"
