"""The pools of stored adaptive studies."""

from visavis.adaptive.search import Search
from visavis.adaptive.tracks import Tracks
from visavis.lab import Lab, cached_in_lab
from visavis.studies.records import Study, by_design
from visavis.studies.stimuli import SequenceTrial, first_showings, list_sequence_trials


@cached_in_lab(32, by_design)
def search_of(lab: Lab, study: Study) -> Search | None:
    """None unless the study is adaptive, available and built."""
    if study.problem or not (study.built and study.experiment.adaptation):
        return None
    tests = (each for each in list_sequence_trials(lab, study) if each.phase == "test")
    return Search.of(study.experiment, first_showings(tests))


def check_pools(lab: Lab, study: Study) -> None:
    """Refuses a study if any of its sequences, as they came out, cannot be run adaptively."""
    if not study.experiment.adaptation:
        return
    pools: dict[int, list[SequenceTrial]] = {}
    for each in list_sequence_trials(lab, study):
        if each.phase == "test":
            pools.setdefault(each.sequence, []).append(each)
    for pool in pools.values():
        Tracks.of(study.experiment, pool)
