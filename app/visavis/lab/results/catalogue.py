"""Every figure and table of an analysis, by name, each made only when asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from visavis.analysis.curves import Bars
from visavis.errors import NotFound
from visavis.figures.charts import FORMATS, Chart, HeatMap
from visavis.lab.results import agreement, curves, observers, priors, thresholds
from visavis.lab.results.dataset import Dataset, pooled
from visavis.tabular.writing import Table, to_csv, to_latex

TABLE_FORMATS: dict[str, Callable[[Table], str]] = {"csv": to_csv, "tex": to_latex}


@dataclass(frozen=True)
class Results:
    studies: Sequence[Dataset]
    bars: Bars = "nested"
    singles: bool = False
    page: int = 1
    """Of the subjects in the agreement tables."""
    fitted: priors.Priors | None = None
    with_agreement: bool = True

    @cached_property
    def dataset(self) -> Dataset:
        return pooled(tuple(self.studies))

    @property
    def figures(self) -> dict[str, Callable[[], Chart | HeatMap | None]]:
        dataset, fitted = self.dataset, self.fitted
        made: dict[str, Callable[[], Chart | HeatMap | None]] = {}
        if len(self.studies) > 1:
            made["studies"] = lambda: curves.overlaid_chart(self.studies, self.bars)
            made["study-by-study"] = lambda: curves.rows_chart(
                self._with_pool, self.bars, self.singles
            )
        else:
            fits = fitted.pooled if fitted else ()
            made["curves"] = lambda: curves.curves_chart(dataset, self.bars, self.singles, fits)
        made["psychometric"] = lambda: thresholds.thresholds_chart(dataset, self.bars)
        if fitted:
            made["priors"] = lambda: priors.priors_chart(dataset, fitted, self.singles)
        if self.with_agreement:
            made["agreement"] = lambda: agreement.heat_map(dataset, self.page)
        return made

    @property
    def tables(self) -> dict[str, Callable[[], Table | None]]:
        dataset, fitted = self.dataset, self.fitted
        made: dict[str, Callable[[], Table | None]] = {
            "summary": lambda: observers.summary_table(self._with_pool),
            "observers": lambda: observers.observers_table(dataset),
            "curves": lambda: curves.curves_table(self._with_pool, self.bars),
            "thresholds": lambda: thresholds.thresholds_table(dataset),
        }
        if fitted:
            made["priors"] = lambda: priors.readable_table(dataset, fitted)
            made["priors-numbers"] = lambda: priors.numbers_table(
                dataset, priors.all_fits(dataset, fitted)
            )
        if self.with_agreement:
            made["consistency"] = lambda: agreement.consistency_table(dataset)
            made["agreement-model"] = lambda: agreement.with_model_table(dataset)
            made["agreement-matrix"] = lambda: agreement.matrix_table(dataset, self.page)
            made["agreement-pairs"] = lambda: agreement.page_pairs_table(dataset, self.page)
        return made

    def figure(self, name: str) -> Chart | HeatMap | None:
        """None if these data do not allow it."""
        return self.figures[name]() if name in self.figures else None

    def table(self, name: str) -> Table | None:
        table = self.tables[name]() if name in self.tables else None
        return table if table and table.rows else None

    def figure_file(self, name: str, file_format: str) -> bytes:
        from visavis.figures.drawing import render

        if file_format not in FORMATS or (chart := self.figure(name)) is None:
            raise NotFound(f"These data have no figure {name}.{file_format}.")
        return render(chart, file_format)

    def write_files(self, folder: Path) -> Iterator[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        for name in filter(self.figure, self.figures):
            for file_format in FORMATS:
                path = folder / f"{name}.{file_format}"
                path.write_bytes(self.figure_file(name, file_format))
                yield path
        for name in self.tables:
            if table := self.table(name):
                for file_format, write in TABLE_FORMATS.items():
                    path = folder / f"{name}.{file_format}"
                    path.write_bytes(write(table).encode())
                    yield path

    @property
    def _with_pool(self) -> Sequence[Dataset]:
        return [*self.studies, self.dataset] if len(self.studies) > 1 else self.studies
