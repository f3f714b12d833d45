"""The trials that a model takes: all that any subject of the study can be shown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from visavis.lab import Lab
from visavis.studies.records import Study
from visavis.studies.stimuli import SequenceTrial, list_sequence_trials, read_geometries
from visavis_stimuli.paradigm import Stimulus


def showings_of(lab: Lab, study: Study) -> list[SequenceTrial]:
    """Each stimulus as often as one sequence shows it, however many sequences do.

    Analyses pair a subject's first showing with the model's first, and second with second.
    """
    so_far: Counter[tuple[int, str, int]] = Counter()
    first: dict[tuple[str, int, int], SequenceTrial] = {}
    for each in list_sequence_trials(lab, study):
        in_sequence = (each.sequence, each.phase, each.stimulus_id)
        so_far[in_sequence] += 1
        first.setdefault((each.phase, each.stimulus_id, so_far[in_sequence]), each)
    return list(first.values())


def with_stimuli(
    lab: Lab, showings: Sequence[SequenceTrial]
) -> Iterator[tuple[SequenceTrial, Stimulus[Any]]]:
    geometries = read_geometries(lab, [each.stimulus_id for each in showings])
    for each, geometry in zip(showings, geometries, strict=True):
        yield each, Stimulus(geometry, each.conditions, each.answer, each.name)
