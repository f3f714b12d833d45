"""Adding a model from any kind of source, for `study.observe` and `visavis observe` alike."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from visavis.errors import Refused
from visavis.jobs.running import run_here
from visavis.lab import Lab
from visavis.observers.answer_tables import add_table
from visavis.observers.built_in import ask_for
from visavis.observers.functions import Function, run_function
from visavis.observers.listing import State, listed_models, trials_to_take
from visavis.observers.models import Model, list_models
from visavis.progress import follow_shares
from visavis.studies.built_in_models import check_model_name
from visavis.studies.lifecycle import MODELS_JOB
from visavis.studies.records import Study, find_study

Source = Callable[[Any], Any] | str | PathLike[str]


@dataclass(frozen=True)
class Observing:
    """One request to add a model to a study that is built."""

    lab: Lab
    study: Study
    notify: Callable[[str], None]
    name: str | None = None
    batch_size: int | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    replace: bool = False
    shows_progress: bool = True

    def add(self, source: Source) -> list[str]:
        """Returns the names of the models, and says what became of each."""
        before = {each.name: each.id for each in self._in_results()}
        names = self._add(source)
        after = {each.name: each.id for each in self._in_results()}
        study = find_study(self.lab, self.study.name)
        total = trials_to_take(self.lab, study)
        for each in listed_models(self.lab, study):
            if each.name in names and each.state is State.FINISHED:
                what = "Added" if each.name not in before else "Replaced"
                if before.get(each.name) == after.get(each.name):
                    what = "Unchanged:"
                self.notify(f"{what} {each.name}, with {each.answered:,} of {total:,} trials.")
        return names

    def _add(self, source: Source) -> list[str]:
        paradigm = self.study.paradigm
        own = paradigm.observers(self.study.design)
        rivals = [each.name for each in paradigm.rivals]
        if isinstance(source, str) and source in rivals:
            return self._rival(source)
        if self.parameters:
            raise Refused(f"Only these built-in models have parameters: {_listed(rivals)}.")
        if callable(source):
            return self._function(Function.given(source))
        if not isinstance(source, str | PathLike):
            raise Refused(f"A model must be a function, a name or a path, not {type(source)}.")
        text = fspath(source)
        if text in own:
            if self.name not in (None, text):
                raise Refused(f"{text} comes with every study of its paradigm, under that name.")
            return [text]
        if text.lower().endswith(".py"):
            raise Refused(f"Name the function too, as in {text}:my_model.")
        if (path := Path(text).expanduser()).is_file():
            return self._table(path)
        place, _, function = text.rpartition(":")
        if place and all(each.isidentifier() for each in function.split(".")):
            return self._function(Function.load(text))
        offered = [*own, *paradigm.rivals_for(self.study.design)]
        raise Refused(
            f"{text} is not a file, file.py:function, module:function or a built-in model "
            f"(this study has {_listed(offered)})."
        )

    def _function(self, function: Function) -> list[str]:
        if not (name := function.name if self.name is None else self.name):
            raise Refused("Give the model a name.")
        name = check_model_name(name)
        is_by_chance = self.name is None and not (function.is_one_of_a_kind or self.replace)
        if is_by_chance and any(each.name == name for each in self._in_results()):
            raise Refused(f"There is a model named {name!r} already. Give this one a name.")
        run = partial(run_function, self.lab, self.study, function, name, notify=self.notify)
        self._follow(name, run(batch_size=self.batch_size, replace=self.replace))
        return [name]

    def _table(self, path: Path) -> list[str]:
        self._refuse_batches()
        report = add_table(self.lab, self.study, path, path.name, self.name, replace=self.replace)
        for note in report.notes:
            self.notify(note)
        return report.names

    def _rival(self, kind: str) -> list[str]:
        self._refuse_batches()
        name = check_model_name(kind if self.name is None else self.name)
        ask_for(self.lab, self.study, name, kind, self.parameters, replace=self.replace)
        self._follow(name, run_here(self.lab, self.study, MODELS_JOB))
        return [name]

    def _refuse_batches(self) -> None:
        if self.batch_size is not None:
            raise Refused("Only a function takes batches.")

    def _follow(self, name: str, shares: Iterator[float]) -> None:
        if self.shows_progress:
            follow_shares(f"Running {name}", shares)
        else:
            sum(shares)

    def _in_results(self) -> list[Model]:
        return [
            each for each in list_models(self.lab, self.study) if each.is_in_results(self.study)
        ]


def _listed(names: list[str]) -> str:
    return ", ".join(names) or "none"
