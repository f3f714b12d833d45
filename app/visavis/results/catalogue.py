"""Every figure and table of an analysis, by name, each made only when asked for."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from visavis.analysis.curves import Bars
from visavis.analysis.term_tests import examine
from visavis.errors import NotFound
from visavis.figures.charts import FORMATS, AnyChart, Chart, Width
from visavis.figures.scales import say_liberties
from visavis.results.comparing import agreement, consistency, discord, ranking, sharing
from visavis.results.comparing.model_choice import (
    fits_of,
    say_few_models,
    with_few_models,
    with_models,
)
from visavis.results.comparing.ranking_words import say_findings
from visavis.results.dataset import Dataset, pooled, with_axes
from visavis.results.fitting import (
    differences,
    each_subject,
    priors,
    threshold_charts,
    threshold_tables,
    tracks,
)
from visavis.results.persons import by_person
from visavis.results.rates import confusions, curve_charts, curves, observers, sensitivity_tables
from visavis.results.slices import check_axes, with_usual_scale
from visavis.results.specification import Fitting
from visavis.results.testing import claim_charts, claim_tables
from visavis.results.testing.claims import Claim, Examiner, finding_of, plans_of, with_added
from visavis.tabular.writing import Heading, Table, to_csv, to_latex

Made = TypeVar("Made")
TABLE_FORMATS: dict[str, Callable[[Table], str]] = {"csv": to_csv, "tex": to_latex}
CAPTION_FORMAT = "txt"
_MOST_TRIALS_TESTED_AT_ONCE = 200_000
"""With more, each fit needs so much memory that nothing runs beside it."""
_OF_RATES = (
    *("curves", "studies", "study-by-study", "summary", "observers", "confusions"),
    *("sensitivity", "sensitivity-summary", "sensitivity-curves", "sensitivity-by-condition"),
)
"""Figures and tables that an adaptive study cannot have."""
_WITH_FEW_MODELS = (
    *("curves", "study-by-study", "sensitivity-curves", "psychometric", "confusions", "priors"),
)


@dataclass(frozen=True)
class Results:
    studies: Sequence[Dataset]
    bars: Bars = "nested"
    singles: bool = False
    page: int = 1
    """Of the subjects, where a figure or table cannot hold them all."""
    fitted: priors.Priors | None = None
    with_agreement: bool = True
    width: Width = "two-column"
    x: str | None = None
    by: tuple[str, ...] = ()
    """With `x`: the columns to plot against and to split by, instead of the paradigm's."""
    fitting: Fitting | None = None
    examiner: Examiner = examine
    """What fits the mixed models, which take seconds on a large study."""
    added: tuple[str, ...] = ()
    """The columns to test beside the predictor, instead of the usual ones."""
    chosen_models: tuple[str, ...] = ()
    """The only models to analyse. By default, all."""

    @cached_property
    def dataset(self) -> Dataset:
        dataset = with_models(pooled(*self.studies), self.chosen_models)
        dataset = with_axes(dataset, self.x, self.by, self.fitting)
        check_axes(dataset)
        return with_added(with_usual_scale(dataset), self.added)

    @cached_property
    def _drawn(self) -> Dataset:
        """For the figures in _WITH_FEW_MODELS."""
        return with_few_models(self.dataset)

    @property
    def has_pairs(self) -> bool:
        """Whether observers are compared trial by trial."""
        return self.with_agreement and self.dataset.has_stimuli

    @property
    def figures(self) -> dict[str, Callable[[], AnyChart | None]]:
        dataset, fitted, bars, singles = self.dataset, self.fitted, self.bars, self.singles
        made: dict[str, Callable[[], AnyChart | None]] = {}
        if dataset.pool_of:
            made["studies"] = lambda: curve_charts.overlaid_chart(dataset, bars)
            made["study-by-study"] = lambda: curve_charts.rows_chart(
                by_person(self._drawn), bars, singles
            )
        else:
            fits = fitted.pooled if fitted else ()
            made["curves"] = lambda: curve_charts.curves_chart(self._drawn, bars, singles, fits)
        made["sensitivity-curves"] = lambda: curve_charts.sensitivity_chart(self._drawn, singles)
        made["psychometric"] = lambda: threshold_charts.thresholds_chart(self._drawn, bars, singles)
        if self.is_adaptive:
            made["tracks"] = lambda: tracks.tracks_chart(dataset, self.page)
        else:
            made["sufficiency"] = lambda: claim_charts.sufficiency_chart(dataset)
        made["confusions"] = lambda: confusions.confusions_chart(self._drawn)
        if fitted:
            made["priors"] = lambda: priors.priors_chart(
                self._drawn, fits_of(self._drawn, fitted), singles
            )
        if (singles or self.is_adaptive) and (fitted or not dataset.specification.fitted_model):
            made["each-subject"] = lambda: each_subject.each_subject_chart(
                dataset, bars, self.page, fitted.by_observer if fitted else {}
            )
        if self.with_agreement:
            made["models"] = lambda: ranking.models_chart(dataset)
        if self.has_pairs:
            made["agreement"] = lambda: agreement.heat_map(dataset, self.page)
        return self._that_apply(made)

    @property
    def tables(self) -> dict[str, Callable[[], Table | None]]:
        dataset, fitted = self.dataset, self.fitted and fits_of(self.dataset, self.fitted)
        made: dict[str, Callable[[], Table | None]] = {
            "summary": lambda: observers.summary_table(self._with_pooled),
            "observers": lambda: observers.observers_table(dataset),
            "curves": lambda: curves.curves_table(self._with_pooled, self.bars),
            "thresholds": lambda: threshold_tables.thresholds_table(dataset),
            "slopes": lambda: threshold_tables.slopes_table(dataset),
            "threshold-differences": lambda: differences.threshold_differences(dataset),
            "sensitivity": lambda: sensitivity_tables.observers_table(dataset),
            "sensitivity-summary": lambda: sensitivity_tables.summary_table(self._with_pooled),
            "sensitivity-curves": lambda: curves.sensitivity_curves_table(self._with_pooled),
            "sensitivity-by-condition": lambda: sensitivity_tables.conditions_table(dataset),
            "confusions": lambda: confusions.confusions_table(dataset),
        }
        for claim in Claim:
            made[claim.value] = partial(claim_tables.claim_table, dataset, claim, self.examiner)
        if fitted:
            made["priors"] = lambda: priors.readable_table(dataset, fitted)
            made["priors-numbers"] = lambda: priors.numbers_table(
                dataset, priors.all_fits(dataset, fitted)
            )
        if self.with_agreement:
            made["models"] = lambda: ranking.models_table(dataset)
        if self.has_pairs:
            made["models-differ"] = lambda: discord.discord_table(dataset)
            made["consistency"] = lambda: consistency.consistency_table(dataset)
            made["agreement-model"] = lambda: agreement.with_model_table(dataset)
            made["agreement-matrix"] = lambda: agreement.matrix_table(dataset, self.page)
            made["agreement-pairs"] = lambda: agreement.page_pairs_table(dataset, self.page)
        if self.is_adaptive:
            made["tracks"] = lambda: tracks.tracks_table(dataset)
        return self._that_apply(made)

    @property
    def is_adaptive(self) -> bool:
        return self.dataset.specification.search is not None

    def _that_apply(self, made: dict[str, Made]) -> dict[str, Made]:
        left_out = _OF_RATES if self.is_adaptive else ()
        return {name: make for name, make in made.items() if name not in left_out}

    def adaptive_notices(self) -> list[str]:
        """Why there are no rates, and who ran off the end of the pool."""
        if not self.is_adaptive:
            return []
        return [*filter(None, [tracks.NO_RATES, tracks.say_run_off(self.dataset)])]

    @property
    def claims(self) -> list[Claim]:
        """Those that these data are tested for. Finding them fits nothing."""
        return list(plans_of(self.dataset))

    @contextmanager
    def testing_meanwhile(self) -> Iterator[None]:
        """Fits the claims' models on other cores, during a block that asks for none of them."""
        is_small = len(self.dataset.trials.outcome) <= _MOST_TRIALS_TESTED_AT_ONCE
        with ThreadPoolExecutor() as threads:
            for claim in self.claims if is_small else ():
                # What fails here is not kept, so it fails again where it is asked for.
                threads.submit(finding_of, self.dataset, claim, self.examiner)
            yield

    def conclusion(self, claim: Claim) -> str:
        """Its result, as sentences for a paper."""
        finding = finding_of(self.dataset, claim, self.examiner)
        return claim_tables.say_result(self.dataset, claim, finding) if finding else ""

    def models_conclusion(self) -> str:
        """What the ranking of the models supports. Empty without both models and subjects."""
        return say_findings(self.dataset) if self.with_agreement else ""

    def conclusions(self) -> dict[str, str]:
        """Each claim's and then the models', by names for programs."""
        said = {claim.replace("-", "_"): self.conclusion(claim) for claim in self.claims}
        said["models"] = self.models_conclusion()
        return {name: text for name, text in said.items() if text}

    def figure(self, name: str) -> AnyChart | None:
        """With its whole caption, which starts with whose data it is. None if these allow none."""
        chart = self.figures[name]() if name in self.figures else None
        if chart is None:
            return None
        liberties = say_liberties(chart) if isinstance(chart, Chart) else ""
        few_models = say_few_models(self.dataset) if name in _WITH_FEW_MODELS else ""
        said = (chart.included, few_models, chart.caption, liberties)
        return replace(chart, caption=" ".join(filter(None, said)))

    def table(self, name: str) -> Table | None:
        table = self.tables[name]() if name in self.tables else None
        return table if table and table.rows else None

    def figure_file(self, name: str, file_format: str) -> bytes:
        """The picture, or its caption."""
        from visavis.figures.drawing import render

        if file_format not in (*FORMATS, CAPTION_FORMAT) or (chart := self.figure(name)) is None:
            raise NotFound(f"These data have no figure {name}.{file_format}.")
        if file_format == CAPTION_FORMAT:
            return f"{chart.title}. {chart.caption}\n".encode()
        return render(chart, file_format, self.width)

    def table_file(self, name: str, file_format: str) -> bytes:
        if file_format not in TABLE_FORMATS or (table := self.table(name)) is None:
            raise NotFound(f"These data have no table {name}.{file_format}.")
        return self._written(name, table, file_format)

    def write_files(self, folder: Path) -> Iterator[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        for file_name, content in self._files():
            (folder / file_name).write_bytes(content)
            yield folder / file_name

    def _files(self) -> Iterator[tuple[str, bytes]]:
        for name in filter(self.figure, self.figures):
            has_parts = name in ("each-subject", "tracks")
            pages = each_subject.page_count(self.dataset) if has_parts else 1
            for page in range(1, pages + 1):
                stem, part = name if page == 1 else f"{name}-{page}", replace(self, page=page)
                for file_format in (*FORMATS, CAPTION_FORMAT):
                    yield f"{stem}.{file_format}", part.figure_file(name, file_format)
        for name in self.tables:
            if table := self.table(name):
                for file_format in TABLE_FORMATS:
                    yield f"{name}.{file_format}", self._written(name, table, file_format)

    def _written(self, name: str, table: Table, file_format: str) -> bytes:
        if file_format == "csv":
            # A CSV has no caption, and a comment would stop programs. A column stops none.
            included = self.dataset.included
            if name in ("agreement-matrix", "agreement-pairs"):
                included = sharing.say_page(self.dataset, self.page)
            table = replace(
                table,
                headings=[*table.headings, Heading("included", "Included")],
                rows=[[*row, included] for row in table.rows],
            )
        return TABLE_FORMATS[file_format](table).encode()

    @property
    def _with_pooled(self) -> Sequence[Dataset]:
        return [*self.dataset.pool_of, by_person(self.dataset)]
