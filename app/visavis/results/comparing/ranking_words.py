"""In plain words: what the models' standings support, and how they were made."""

from collections.abc import Collection, Sequence

import numpy as np

from visavis.analysis.items import MIN_ITEMS
from visavis.analysis.jackknife import MIN_PAIRS, MIN_STIMULI, MIN_STIMULI_FOR_DIFFERENCE
from visavis.analysis.ranking import MIN_SHARE_FOR_BEST
from visavis.results.comparing.standings import Standing, Standings, Verdict, can_rank, standings
from visavis.results.dataset import Dataset
from visavis.results.rates.curves import AS_SUBJECTS_SAW
from visavis_stimuli.observer import MODEL
from visavis_stimuli.words import joined

LIMIT, PICKED = "Max κ, or ceiling of r", "Interval as picked"
WITHIN, WITHIN_LIMIT = "r within conditions", "Its ceiling"
NO_PROOF = (
    "Agreement does not show that subjects use what a model uses: any observer who finds the same "
    "conditions hard agrees with them too."
)
_MAX_NAMES = 5


def say_findings(dataset: Dataset) -> str:
    """Of each study that has models and subjects."""
    said = []
    for study in dataset.studies:
        if study.has_model and study.has_subjects:
            findings = " ".join(_findings(standings(study)))
            said.append(f"{study.name}: {findings}" if dataset.pool_of else findings)
    return " ".join(said)


def say_names(names: Sequence[str]) -> str:
    quoted = [f"“{name}”" for name in names]
    if len(quoted) > _MAX_NAMES + 1:
        quoted[_MAX_NAMES:] = [f"{len(quoted) - _MAX_NAMES} more"]
    return joined(quoted)


def _findings(among: Standings) -> list[str]:
    study, best = among.study, among.best
    if not study.has_stimuli:
        return ["With no column stimulus, trials cannot be paired, so only rates are compared."]
    if best is None:
        return [
            f"No model has a κ with {study.subjects_label.lower()}. κ needs shared trials, and is "
            "undefined where both had one and the same outcome throughout."
        ]
    said = [*_say_best(among, best), *_say_others(among)]
    said += [NO_PROOF] * bool(best.kappa.interval.low > 0)
    return said + _say_reference(among, best)


def _say_best(among: Standings, best: Standing) -> list[str]:
    (kappa, low, high), subjects = best.kappa.interval, among.study.subjects_label.lower()
    is_alone = len(among.models) == 1
    who = "The model" if is_alone and best.name == MODEL else f"“{best.name}”"
    interval = "" if np.isnan(low) else f" (95% interval {_say(low)} to {_say(high)})"
    if among.contenders > 1:
        start = f"Of {among.contenders} models, {who} has the highest mean κ with {subjects}:"
    else:
        start = f"{who} has a mean κ with {subjects} of"
    said = [f"{start} {_say(kappa)}{interval}."]
    if np.isnan(low):
        cause = _too_few(best.kappa.subjects, best.stimuli, MIN_STIMULI)
        if not cause and best.kappa.maximum == 0:
            cause = "κ is 0 whenever one of a pair has the same outcome throughout"
        said.append(f"It has no interval: {cause or 'the answers vary too little'}.")
    elif low <= 0:
        said.append("That does not show more agreement than their rates alone would give.")
    elif among.contenders == 1:  # The best of several may pass zero by luck.
        said.append("So they agree, trial by trial, more than their rates alone would give.")
    return said


def _say_others(among: Standings) -> list[str]:
    by_verdict: dict[Verdict, list[Standing]] = {}
    for each in among.models:
        by_verdict.setdefault(each.verdict, []).append(each)
    remarks = {
        Verdict.BEHIND: "{models} {are} behind it.",
        Verdict.PROBABLY_BEHIND: (
            "{models} {are} probably behind it: the paired 95% interval says so, but the best of "
            f"{among.contenders} may owe that much to luck."
        ),
        Verdict.UNDECIDED: "{models} cannot be told from it, which does not make them equal.",
        Verdict.AHEAD: "{models} {are} ahead of it on the stimuli that both answered.",
        Verdict.SAME: "{models} had the same outcome as it on every shared stimulus.",
        Verdict.NONE: "{models} had no shared trials, or no change of outcome, to give a κ.",
    }
    said = [
        remark.format(models=_say_models(own, among), are="are" if len(own) > 1 else "is")
        for verdict, remark in remarks.items()
        if (own := by_verdict.get(verdict))
    ]
    by_cause: dict[str, list[Standing]] = {}
    for each in by_verdict.get(Verdict.TOO_FEW, ()):
        cause = _too_few(each.gap.subjects, each.gap.stimuli, MIN_STIMULI_FOR_DIFFERENCE)
        by_cause.setdefault(cause or "the answers vary too little", []).append(each)
    return said + [
        f"These data cannot tell it from {say_names([each.name for each in own])}: {cause}."
        for cause, own in by_cause.items()
    ]


def _say_models(models: Sequence[Standing], among: Standings) -> str:
    """Each with its distance from the best; or in a long ranking, their count."""
    if len(models) > 1 and len(among.models) > _MAX_NAMES:
        return f"{len(models)} of the other {len(among.models) - 1}"
    return joined([f"“{each.name}”{_say_gap(each)}" for each in models])


def _say_gap(model: Standing) -> str:
    gap = model.gap
    if np.isnan(gap.half_width):
        return ""
    return f" (Δ = {_say(gap.value)} ± {gap.half_width:.3f})"


def _too_few(subjects: int, stimuli: int, min_stimuli: int) -> str:
    """Empty if there are enough of both."""
    causes = []
    if subjects < MIN_PAIRS:
        causes.append(f"{MIN_PAIRS} subjects with a κ, not {subjects}")
    if stimuli < min_stimuli:
        causes.append(f"{min_stimuli} shared stimuli, not {stimuli}")
    return f"that takes {', and '.join(causes)}" if causes else ""


def _say_reference(among: Standings, best: Standing) -> list[str]:
    study = among.study
    who = f"“{best.name}”" if len(among.models) > 1 else "the model"
    said = [
        f"{study.outcome_label} is {best.rate.value:.3f} for {who} and {best.subjects_rate:.3f} "
        f"for {study.subjects_label.lower()}, and their rates allow a mean κ of at most "
        f"{_say(best.kappa.maximum)}."
    ]
    if study.specification.search:
        said.append("Those are rates on the trials that the adaptive procedure chose for subjects.")
    if not np.isnan(among.between_subjects):
        said.append(
            f"{study.subjects_label}' κ with each other is {_say(among.between_subjects)}: a "
            "reference, and no ceiling, since a model without their noise can pass it."
        )
    return said


def _say(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


# Methods


def say_table(studies: Sequence[Standings]) -> str:
    said = _say_trials(studies)
    if not any(can_rank(each.study) for each in studies):
        return " ".join(said)
    said.append(
        "Mean κ is over subjects; Max κ is the most that their rates and the model's allow."
    )
    if _has_intervals(studies):
        said.append("± is half a 95% interval for new subjects and new stimuli.")
    if any(len(each.models) > 1 for each in studies):
        said.append("Behind the best is a paired difference in mean κ.")
    if _has_intervals(studies) and any(each.contenders > 2 for each in studies):
        said.append(
            "Its ± is for a pair named beforehand; ± as picked allows for the best having been "
            "picked from these data, and decides between “behind” and “probably behind”."
        )
    return " ".join(said + _say_items(studies))


def say_figure(studies: Sequence[Standings], drawn: Collection[str]) -> str:
    """`drawn` holds the labels of the legend."""
    said = [*_say_trials(studies), "A rate's bar is its 95% interval on new stimuli."]
    if not any(each.best for each in studies):
        return " ".join(said)
    if _has_intervals(studies):
        said.append("Bars of κ are 95% intervals for new subjects and new stimuli.")
    if any(np.isfinite(each.between_subjects) for each in studies):
        said.append("The subjects' κ is that with each other.")
    said.append("Max κ is the most that their rates and the model's allow.")
    if any(len(each.models) > 1 for each in studies):
        said.append("Models are in order of their paired difference from the best.")
    if PICKED in drawn:
        said.append(
            "Its thick bar is for a pair named beforehand, and its thin one allows for the best "
            "having been picked from these data."
        )
    return " ".join(said + _say_items(studies))


def _has_intervals(studies: Sequence[Standings]) -> bool:
    return any(np.isfinite(model.kappa.interval.low) for each in studies for model in each.models)


def _say_trials(studies: Sequence[Standings]) -> list[str]:
    if not any(each.study.has_subjects for each in studies):
        return ["With no subjects, there is only each model's rate, over all its trials."]
    said = [AS_SUBJECTS_SAW]
    if any(each.study.specification.search for each in studies):
        said.append(
            "The adaptive procedure set the subjects' rate, so it is no measure of them. A model "
            "above it is the better at their thresholds. With levels so alike, κ is lower than in "
            "a fixed design."
        )
    compared = [each for each in studies if can_rank(each.study)]
    partial = [model.name for each in compared for model in each.models if not model.is_complete]
    if partial:
        said.append(
            f"Answers to some of them are missing for {say_names([*dict.fromkeys(partial)])}. "
            "Those never count as wrong: a model is compared with subjects on the trials that it "
            "answered, and with the best on those that both did."
        )
    if partial and any(len(each.models) > 1 for each in compared):
        said.append(
            f"To be the best, it needs {MIN_SHARE_FOR_BEST:.0%} as many as the model with most."
        )
    return said


def _say_items(studies: Sequence[Standings]) -> list[str]:
    models = [model for each in studies for model in each.models]
    if all(each.study.specification.search for each in studies):
        return ["There is no item r: an adaptive study shows hard stimuli only to good subjects."]
    if all(np.isnan(model.overall.value) for model in models):
        return [f"Item r needs over {MIN_ITEMS} stimuli, on which both sides' outcomes vary."]
    graded = [*dict.fromkeys(model.name for model in models if model.has_probabilities)]
    score = "outcome"
    if graded:
        score = "probability of the outcome"
    if graded and not all(model.has_probabilities for model in models):
        score = f"outcome, or for {say_names(graded)} its probability,"
    said = [f"Item r is Pearson's, between a model's {score} and subjects' rate on each stimulus."]
    if any(np.isfinite(model.overall.low) for model in models):
        said.append("Its 95% interval is for as many new subjects, on new stimuli.")
    if any(np.isfinite(model.overall.ceiling) for model in models):
        said.append("Its ceiling is what a model would reach by knowing their true rates.")
        if not all(model.has_probabilities for model in models):
            said.append("A model that gives no probabilities stays below it as a rule.")
        if any(0 in (model.overall.ceiling, model.within.ceiling) for model in models):
            said.append("A ceiling of 0 means that their rates differ by no more than noise.")
    else:
        said.append("Its ceiling needs two subjects on at least half of the stimuli.")
    if any(np.isfinite(model.within.value) for model in models):
        conditions = [*dict.fromkeys(label for each in studies for label in each.conditions)]
        said.append(f"r within conditions ({', '.join(conditions)}) has their means subtracted.")
    return said
