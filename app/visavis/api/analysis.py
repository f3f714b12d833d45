"""Analysing trials from Python: DataFrames in and out, and figures for matplotlib."""

import io
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from visavis.analysis.curves import Bars
from visavis.analysis.sigmoids import Family
from visavis.errors import Refused
from visavis.figures.charts import WIDTHS_MM, AnyChart, Width
from visavis.results.catalogue import Results
from visavis.results.comparing.agreement import every_pair_table
from visavis.results.dataset import Who
from visavis.results.reading.file_layout import Layout, Rule
from visavis.results.reading.file_sources import Source, file_sources
from visavis.results.reading.files import unused_columns
from visavis.results.request import AnalysisRequest
from visavis.results.specification import Fitting
from visavis.tabular.frames import as_frame, read_frame
from visavis.tabular.headings import heading
from visavis.tabular.writing import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

File = str | PathLike[str]
Values = Mapping[str, Any]
"""For each column, a value or a list of values. None stands for an empty cell."""
_SHOWN = ("summary", "thresholds", "threshold-differences")
"""In a notebook. None of them takes long."""
_ROWS_SHOWN = 14
_MAY_BE_ABSENT = (
    *("models", "models-differ", "consistency"),
    *("agreement-model", "agreement-matrix", "agreement-pairs"),
)


def analyze(
    trials: pd.DataFrame | File | Iterable[File],
    *,
    x: str | None = None,
    by: str | Sequence[str] | None = (),
    add: str | Sequence[str] = (),
    guess: float | None = None,
    log: bool | None = None,
    family: Family = "logistic",
    columns: Mapping[str, str | None] | None = None,
    keep: Values | None = None,
    drop: Values | None = None,
    one_study: bool = False,
    who: Who | None = None,
    models: str | Sequence[str] = (),
    bars: Bars = "nested",
    each_subject: bool = False,
) -> "Analysis":
    """Analyses a table with a row for each trial, as `visavis analyze` and the Results page do.

    Args:
        trials: A DataFrame, a file or several files. It needs `subject` and `correct`; or instead
            of `correct`, `response` and `answer`. Agreement also needs `stimulus`.
        x: The column to plot and fit against. By default, the paradigm's.
        by: The columns to split by.
        add: The columns to test for adding to `x`. By default `by`, or the design's conditions.
        guess: A guesser's rate. By default, the task's.
        log: Whether to plot and fit against the logarithm of `x`. By default, if its
            levels are spaced by ratios.
        family: The shape of the psychometric functions. "weibull" implies `log`.
        columns: For names of ours, the table's own, as in `{"rt_s": "key_resp.rt"}`.
        keep: Only the rows with these values, as in `{"block": [2, 3]}`.
        drop: Not the rows with these values.
        one_study: Whether files are one study even if a subject is in several.
        who: Whom to analyse in an export. By default, finished subjects; or if it has none,
            its simulated subjects, or else its pilots.
        models: The only models to analyse.
        bars: "nested" for 95% intervals, or "paper" for 2 SD/√trials.
        each_subject: Whether figures show each subject too.

    Raises:
        Refused: With the cause, if the table or an argument allows no analysis.
    """
    _check_choice("who", who or "subjects", get_args(Who))
    _check_choice("bars", bars, get_args(Bars))
    renamed = {ours: theirs or "" for ours, theirs in (columns or {}).items()}
    request = AnalysisRequest(
        x=x,
        by=_listed(by or ()),
        added=_listed(add),
        fitting=Fitting(family, log, guess),
        layout=Layout(renamed, _rules(keep), _rules(drop), one_study),
        who=who,
        models=_listed(models),
        bars=bars,
        each_subject=each_subject,
    )
    notes: list[str] = []
    renaming = 'columns={"subject": "participant", "correct": "key_resp.corr"}'
    with _one_thread():
        results = request.results(_sources(trials), notes.append, renaming)
    return Analysis(results, notes, request.by)


class Analysis:
    """What `analyze` found. Each table and figure is computed when it is first asked for.

    Every table is an attribute, with _ for -. It is empty if these data allow none.
    """

    summary: pd.DataFrame
    observers: pd.DataFrame
    curves: pd.DataFrame
    thresholds: pd.DataFrame
    slopes: pd.DataFrame
    threshold_differences: pd.DataFrame
    sufficiency: pd.DataFrame
    effects: pd.DataFrame
    models: pd.DataFrame
    agreement: pd.DataFrame

    def __init__(self, results: Results, notes: list[str], by: Sequence[str]) -> None:
        self._results = results
        self._spelling = {heading(name): name for name in by}
        self._made: dict[str, Table | None] = {}
        self.notes = notes
        """How the table was understood: who is included, and what was left out or not used."""
        self.included = results.dataset.included
        self.unused_columns = unused_columns(results.studies)

    @property
    def table_names(self) -> list[str]:
        names = dict.fromkeys([*self._results.tables, *_MAY_BE_ABSENT, "agreement"])
        return [name.replace("-", "_") for name in names]

    @property
    def figure_names(self) -> list[str]:
        """Those that these data allow."""
        with _one_thread():
            return list(filter(self._results.figure, self._results.figures))

    def table(self, name: str) -> pd.DataFrame:
        """A new DataFrame, with the CSV's columns, and with `title` and `note` in its `attrs`."""
        table = self._table(name)
        if table is None:
            return pd.DataFrame()
        names = [self._spelling.get(each.name, each.name) for each in table.headings]
        frame = as_frame(table.rows, names)
        frame.attrs = {"title": table.title, "note": table.note}
        return frame

    def note(self, name: str) -> str:
        """Of a table: whom it includes and how it was made, after any result in words."""
        table = self._table(name)
        return table.note if table else ""

    @property
    def conclusions(self) -> dict[str, str]:
        """For each test that these data allow, its result as sentences for a paper."""
        with _one_thread():
            return self._results.conclusions()

    def caption(self, name: str = "curves") -> str:
        """Of the whole figure."""
        return self._chart(name).caption

    def plot(
        self,
        name: str = "curves",
        ax: "Axes | Iterable[Axes] | None" = None,
        *,
        panel: int | None = None,
        width: Width = "two-column",
    ) -> "Figure":
        """Draws a figure: whole and at a journal's `width`, or else on your own axes.

        One `ax` gets the first panel, with its other conditions overlaid. Several get a panel
        each. `panel` is the first to draw on them, from 0.
        """
        from matplotlib.axes import Axes

        from visavis.figures.drawing import as_figure
        from visavis.figures.own_axes import draw_on

        chart = self._chart(name)
        if ax is None:
            if panel is not None:
                raise Refused("A single panel needs an ax to draw it on.")
            _check_choice("width", width, WIDTHS_MM)
            return _shown_in_notebooks(as_figure(chart, width))
        axes: list[Axes] = [ax] if isinstance(ax, Axes) else list(np.ravel(np.array([*ax])))
        draw_on(axes, chart, panel)
        figure = axes[0].get_figure(root=True)
        assert figure
        return figure

    def save(self, folder: File) -> list[Path]:
        """Writes every figure, caption and table, as `visavis analyze --out` does."""
        with _one_thread():
            return list(self._results.write_files(Path(folder).expanduser()))

    def _table(self, name: str) -> Table | None:
        _check_choice("The table", name.replace("-", "_"), self.table_names)
        name, dataset = name.replace("_", "-"), self._results.dataset
        if name not in self._made:
            with _one_thread():
                if name == "agreement" and self._results.has_pairs:
                    self._made[name] = every_pair_table(dataset, self.notes.append)
                else:
                    self._made[name] = self._results.table(name)
        return self._made[name]

    def _chart(self, name: str) -> AnyChart:
        # Several studies' curves are overlaid.
        own = "studies" if name == "curves" and self._results.dataset.pool_of else name
        with _one_thread():
            chart = self._results.figure(own.replace("_", "-"))
        if chart is None:
            advice = "" if self._results.dataset.specification.curves else " Curves need an x."
            others = ", ".join(self.figure_names) or "none"
            raise Refused(f"These data have no figure {name}. They have: {others}.{advice}")
        return chart

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name not in self.table_names:
            raise AttributeError(f"An analysis has no table or attribute {name!r}.")
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.table_names]

    def __repr__(self) -> str:
        tables = [
            f"{table.title}\n{_as_shown(table).to_string(index=False, max_rows=_ROWS_SHOWN)}"
            for table in filter(None, map(self._table, _SHOWN))
        ]
        return "\n\n".join(["\n".join(self.notes), *tables])

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(' '.join(self.notes))}</p>"]
        for table in filter(None, map(self._table, _SHOWN)):
            grid = _as_shown(table).to_html(index=False, max_rows=_ROWS_SHOWN)
            title, note = escape(table.title), escape(table.note)
            parts.append(f"<h4>{title}</h4>{grid}<p><small>{note}</small></p>")
        parts.append(f"<p>Tables: {', '.join(self.table_names)}.</p>")
        return "\n".join(parts)


def _sources(trials: pd.DataFrame | File | Iterable[File]) -> list[Source]:
    if isinstance(trials, pd.DataFrame):
        return [partial(read_frame, trials, "trials")]
    is_several = isinstance(trials, Iterable) and not isinstance(trials, str | Mapping)
    files: list[Any] = [*trials] if is_several else [trials]  # type: ignore[misc]
    if not files or not all(isinstance(each, str | PathLike) for each in files):
        raise Refused(
            "The trials must be one DataFrame, such as study.trials(), or one or more paths. Join "
            "several DataFrames with pandas.concat."
        )
    paths = [Path(each).expanduser() for each in files]
    if missing := [path for path in paths if not path.is_file()]:
        raise Refused(f"{missing[0]} is not a file.")
    return file_sources(paths)


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _rules(values: Values | None) -> list[Rule]:
    return [
        (column, "" if pd.isna(value) else str(value))
        for column, own in (values or {}).items()
        for value in (own if pd.api.types.is_list_like(own) else [own])
    ]


def _check_choice(what: str, given: str, choices: Iterable[str]) -> None:
    if given not in choices:
        raise Refused(f"{what} must be one of {', '.join(choices)}, and not {given!r}.")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _one_thread() -> Any:
    """The matrices are small, so BLAS's threads would mostly wait for each other."""
    return _libraries().limit(limits=1, user_api="blas")


def _as_shown(table: Table) -> pd.DataFrame:
    return pd.DataFrame(table.shown_rows(), columns=[each.label for each in table.headings])


def _shown_in_notebooks(figure: "Figure") -> "Figure":
    """A notebook knows how to show a figure only once pyplot has been used."""
    figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
    return figure


def _png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130)
    return file.getvalue()
