"""How each of a study's models stands with its subjects: rate, κ and item r, best first."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.consistency import consistency
from visavis.analysis.curves import Levels
from visavis.analysis.intervals import NO_INTERVAL, Interval
from visavis.analysis.items import Items, item_scores
from visavis.analysis.ranking import Gap, Kappa, Ranking, rank
from visavis.analysis.trials import NO_CHOICE, Trials, group_codes, ratio
from visavis.results.comparing.sharing import answers_of, items_of
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.rates.measures import model_points
from visavis.results.slices import MAX_LEVELS
from visavis_stimuli.array_types import Floats, Indices

_NO_KAPPA = Kappa(NO_INTERVAL, np.nan, 0)
_NO_GAP = Gap(np.nan, np.nan, np.nan, 0, 0)


class Verdict(Enum):
    BEST = "highest κ"
    BEHIND = "behind"
    PROBABLY_BEHIND = "probably behind"
    """By the pair's interval, but not by the one that allows for picking the best."""
    UNDECIDED = "undecided"
    AHEAD = "ahead on shared stimuli"
    SAME = "same outcomes"
    TOO_FEW = "no interval"
    NONE = "no κ"


class ItemR(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    ceiling: float = np.nan


_NO_R = ItemR()


@dataclass(frozen=True)
class Standing:
    """One model, on the trials of subjects that it answered too."""

    name: str
    stimuli: int
    is_complete: bool
    has_probabilities: bool
    rate: Interval
    subjects_rate: float
    kappa: Kappa = _NO_KAPPA
    gap: Gap = _NO_GAP
    verdict: Verdict = Verdict.NONE
    overall: ItemR = _NO_R
    within: ItemR = _NO_R


@dataclass(frozen=True)
class Standings:
    study: Dataset
    models: list[Standing]
    contenders: int = 0
    """How many the best was picked from."""
    between_subjects: float = np.nan
    """Their mean κ with each other."""
    conditions: tuple[str, ...] = ()
    """What item r is taken within, in words."""

    @property
    def best(self) -> Standing | None:
        return next((each for each in self.models if each.verdict is Verdict.BEST), None)


def can_rank(study: Dataset) -> bool:
    return study.has_subjects and study.has_stimuli and study.has_model


def names_by_rank(study: Dataset) -> list[str]:
    """The best first, and those that answered too little to be the best last."""
    names = list(study.models)
    if not can_rank(study) or (ranking := _ranking(study)).best is None:
        return names
    gaps = np.nan_to_num([each.value for each in ranking.gaps], nan=np.inf)
    places = sorted(
        range(len(names)),
        key=lambda at: (at != ranking.best, at not in ranking.contenders, gaps[at]),
    )
    return [names[at] for at in places]


@kept_with_dataset
def standings(study: Dataset) -> Standings:
    """Of one study. A pool has none: its studies' stimuli differ, and so does κ."""
    by_name = {name: _rates(study, name, own) for name, own in study.models.items()}
    if not can_rank(study):
        return Standings(study, list(by_name.values()))
    ranking, correlations = _ranking(study), _Correlations(study)
    for at, (name, own) in enumerate(study.models.items()):
        overall, within = correlations.of(own)
        by_name[name] = replace(
            by_name[name],
            kappa=ranking.kappas[at],
            gap=ranking.gaps[at] if ranking.gaps else _NO_GAP,
            verdict=_verdict(study, ranking, at),
            overall=overall,
            within=within,
        )
    subjects = study.observers(models=False)
    between = consistency(answers_of(study), subjects, subjects[:0]).between_subjects
    return Standings(
        study,
        [by_name[name] for name in names_by_rank(study)],
        len(ranking.contenders),
        between.interval.value,
        tuple(correlations.conditions),
    )


@kept_with_dataset
def _ranking(study: Dataset) -> Ranking:
    return rank(answers_of(study), study.observers(models=False), study.observers(models=True))


def _rates(study: Dataset, name: str, model: Trials) -> Standing:
    """As in the summary: each stimulus counts as often as subjects saw it."""
    showings = study.showings
    shared = model.stimulus[showings[model.stimulus] > 0]
    points = model_points(study, model, Levels.single(len(showings)), "nested")
    rate = Interval(*points.mean, *points.low, *points.high) if len(shared) else NO_INTERVAL
    subjects_rate = ratio(_subjects_outcomes(study)[shared].sum(), showings[shared].sum())
    return Standing(
        name,
        stimuli=len(np.unique(items_of(study)[shared])),
        is_complete=len(shared) == np.count_nonzero(showings),
        has_probabilities=not np.isnan(model.probability).all(),
        rate=rate,
        subjects_rate=float(subjects_rate) if study.has_subjects else np.nan,
    )


@kept_with_dataset
def _subjects_outcomes(study: Dataset) -> Floats:
    return study.subjects.count_by_stimulus(study.subjects.outcome)


def _verdict(study: Dataset, ranking: Ranking, at: int) -> Verdict:
    if ranking.best is None or not ranking.kappas[at].subjects:
        return Verdict.NONE
    if at == ranking.best:
        return Verdict.BEST
    gap = ranking.gaps[at]
    if np.isnan(gap.half_width):
        return Verdict.SAME if _have_same_outcomes(study, at, ranking.best) else Verdict.TOO_FEW
    if gap.value > gap.picked_half_width:
        return Verdict.BEHIND
    if gap.value > gap.half_width:
        return Verdict.PROBABLY_BEHIND
    return Verdict.AHEAD if -gap.value > gap.picked_half_width else Verdict.UNDECIDED


def _have_same_outcomes(study: Dataset, one: int, other: int) -> bool:
    """On the stimuli that subjects saw and both of these models answered."""
    answers, pair = answers_of(study), study.observers(models=True)[[one, other]]
    shared = answers.seen[pair].all(axis=0) & (study.showings > 0)
    return bool(shared.any()) and np.array_equal(*answers.right[pair][:, shared])


class _Correlations:
    """Item r for any of a study's models. Those that answered the same stimuli share the work."""

    def __init__(self, study: Dataset) -> None:
        self._study, self._item = study, items_of(study)
        self._by_answered: dict[bytes, list[tuple[Items, float]]] = {}

    def of(self, model: Trials) -> tuple[ItemR, ItemR]:
        """Over all the stimuli that it answered, and within conditions."""
        if self._study.specification.search:
            return _NO_R, _NO_R
        scores = item_scores(model, self._item)
        answered = ~np.isnan(scores)
        if (key := answered.tobytes()) not in self._by_answered:
            own = [each.on(answered) for each in self._items]
            self._by_answered[key] = [(each, each.ceiling()) for each in own]
        overall, *within = (
            ItemR(*items.correlation(scores), ceiling) for items, ceiling in self._by_answered[key]
        )
        return overall, within[0] if within else _NO_R

    @cached_property
    def conditions(self) -> dict[str, NDArray[Any]]:
        """Their columns, by label: those asked for, or else the design's, or else the table's."""
        study, wanted = self._study, self._study.specification
        usable = [name for name, count in study.level_counts.items() if count <= MAX_LEVELS]
        offers = ((wanted.x, *wanted.by), wanted.crossed, () if wanted.paradigm else usable)
        names = next(filter(None, ([name for name in usable if name in own] for own in offers)), [])
        columns = {wanted.column(name).label: study.trials.stimuli[name] for name in names}
        # People find some labels easier than others, and yes easier or harder than no.
        if study.has_hits or (wanted.kind == "labels" and study.has_responses and not columns):
            answer = np.full(study.trials.stimulus_count, NO_CHOICE)
            np.maximum.at(answer, study.table.stimulus, study.table.answer.astype(answer.dtype))
            columns["the right answer"] = answer
        return columns

    @cached_property
    def _items(self) -> list[Items]:
        overall = Items.of(self._study.subjects, self._item)
        if not self.conditions:
            return [overall]
        condition: Indices = np.zeros_like(overall.condition)
        condition[self._item] = group_codes([*self.conditions.values()], len(self._item))
        return [overall, replace(overall, condition=condition)]
