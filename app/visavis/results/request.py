"""What `visavis analyze` and `visavis.analyze` are asked, and the results of that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from visavis.analysis.curves import Bars
from visavis.errors import Refused
from visavis.results.catalogue import Results
from visavis.results.comparing.sharing import MAX_CELLS, has_room_for_agreement
from visavis.results.dataset import Who
from visavis.results.reading.file_layout import FILE_NAME, Layout
from visavis.results.reading.file_sources import Source
from visavis.results.reading.file_studies import Notify
from visavis.results.reading.files import datasets_from
from visavis.results.specification import Fitting
from visavis.tabular.headings import NO_SUCH_COLUMN, heading


@dataclass(frozen=True, kw_only=True)
class AnalysisRequest:
    x: str | None = None
    by: Sequence[str] = ()
    added: Sequence[str] = ()
    fitting: Fitting = field(default_factory=Fitting)
    layout: Layout = field(default_factory=Layout)
    who: Who | None = None
    models: Sequence[str] = ()
    bars: Bars = "nested"
    each_subject: bool = False

    def results(self, sources: Sequence[Source], notify: Notify, renaming: str) -> Results:
        """`renaming` is an example of how the caller names a column, for when one is missing."""
        x, by = self.x and heading(self.x), tuple(map(heading, self.by))
        added = tuple(map(heading, self.added))
        conditions = [*filter(None, [x]), *by, *added]
        try:
            studies = datasets_from(sources, self.who, notify, conditions, self.layout)
        except Refused as refusal:
            if refusal.code != NO_SUCH_COLUMN:
                raise
            raise Refused(
                f"{refusal} Say which is which, as in {renaming}. The heading {FILE_NAME} stands "
                "for each file's name.",
                refusal.code,
            ) from None
        results = Results(
            studies,
            self.bars,
            self.each_subject,
            x=x,
            by=by,
            added=added,
            fitting=self.fitting,
            chosen_models=tuple(self.models),
        )
        if not results.dataset.specification.curves and by:
            raise Refused("There are no curves to split. Name a column to plot against, as x.")
        if results.dataset.has_stimuli and not has_room_for_agreement(results.dataset):
            notify(
                f"Agreement and the models' standing are left out, since they are limited to "
                f"{MAX_CELLS:,} observers × distinct stimuli."
            )
            return replace(results, with_agreement=False)
        return results
