"""One table for one study or for several."""

from dataclasses import replace

from visavis.analysis.trials import pooled_name
from visavis.results.dataset import Dataset
from visavis.results.headings import Coded
from visavis.tabular.writing import Cell, Heading, Table

STUDY = Heading("study", "Study")


def by_study(dataset: Dataset, table: Table) -> Table:
    """Finishes a table whose first two columns are the study and an observer's name in it.

    One study needs no such column. With several, programs get names that are unique in the pool.
    """
    if not dataset.pool_of:
        return replace(table, headings=table.headings[1:], rows=[row[1:] for row in table.rows])
    rows: list[list[Cell]] = []
    labels: dict[Cell, str] = {}
    for study, name, *cells in table.rows:
        unique = name if study == dataset.name else pooled_name(str(study), str(name))
        labels[unique] = str(name)
        rows.append([study, unique, *cells])
    first, names, *others = table.headings
    headings = [first, Coded(names.name, names.label, labels=labels), *others]
    return replace(table, headings=headings, rows=rows)
