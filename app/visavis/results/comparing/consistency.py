"""Mean κ between subjects and with each model, and what their difference allows one to say."""

import numpy as np

from visavis.analysis.consistency import MAX_PEERS, MeanKappa, consistency
from visavis.analysis.jackknife import MIN_PAIRS, MIN_STIMULI, MIN_STIMULI_FOR_DIFFERENCE
from visavis.results.comparing.ranking_words import NO_PROOF, say_names
from visavis.results.comparing.sharing import answers_of
from visavis.results.dataset import Dataset, number
from visavis.results.headings import interval_headings
from visavis.results.stacking import STUDY
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.observer import MODEL

_MAX_VERDICTS = 4


def consistency_table(dataset: Dataset) -> Table:
    """Studies are never pooled here: their stimuli differ, and so does κ."""
    rows: list[list[Cell]] = []
    verdicts = []
    for study in filter(lambda each: each.has_subjects, dataset.studies):
        means, said = _compare(study)
        for name, (subjects, interval) in means.items():
            if not np.isnan(interval.value):
                rows.append([study.name, name, subjects, *map(number, interval)])
        verdicts += [f"{study.name}: {each}" if dataset.pool_of else each for each in said]
    headings = [
        STUDY,
        Heading("comparison", dataset.subjects_label),
        Heading("subjects", "Count", ",d"),
        Heading("kappa", "Mean κ", "z.3f"),
        *interval_headings("z.3f"),
    ]
    method = (
        "Each mean is over the pairs that have a κ, and Count is the subjects in such a pair. "
        f"Intervals allow for new subjects and new stimuli. They need {MIN_PAIRS} such pairs, "
        f"answers that vary, and {MIN_STIMULI} stimuli, or {MIN_STIMULI_FOR_DIFFERENCE} for a "
        "difference."
    )
    if any(len(study.observers(models=False)) > MAX_PEERS for study in dataset.studies):
        method += f" Each subject is paired with the same {MAX_PEERS}, drawn at random."
    if any(map(_has_missing_answers, dataset.studies)):
        method += " Both sides of a difference are on the stimuli that its model answered."
    names = {name for study in dataset.studies for name in study.models}
    title = "Do subjects agree with {} model as much as with each other?"
    title = title.format("each" if len(names) > 1 else "the") if names else "Mean agreement"
    first = 0 if dataset.pool_of else 1
    note = " ".join([*verdicts, dataset.included, method])
    return Table(title, headings[first:], [row[first:] for row in rows], note)


def _has_missing_answers(study: Dataset) -> bool:
    shown = study.showings > 0
    return any(shown[own.stimulus].sum() < shown.sum() for own in study.models.values())


def _compare(study: Dataset) -> tuple[dict[str, MeanKappa], list[str]]:
    """The means by name, and a verdict on each model."""
    models = study.observers(models=True)
    found = consistency(answers_of(study), study.observers(models=False), models)
    means, differences = {"With each other": found.between_subjects}, {}
    for at, with_model, difference in zip(
        models, found.with_models, found.differences, strict=True
    ):
        name = study.trials.observers[at]
        called = "the model" if name == MODEL and len(models) == 1 else f"“{name}”"
        means[f"With {called}"] = with_model
        means[f"Difference ({name} − each other)"] = difference
        differences[name, called] = difference
    if len(models) and np.isnan(found.between_subjects.interval.value):
        verdicts = [
            "These data allow no verdict: that takes a κ between subjects, from stimuli that "
            "they share."
        ]
    elif len(models) > _MAX_VERDICTS:
        verdicts = _joint_verdicts({name: each for (name, _), each in differences.items()})
    else:
        verdicts = [_verdict(called, each) for (_, called), each in differences.items()]
    return means, verdicts + [NO_PROOF] * any(each.interval.low > 0 for each in found.differences)


def _joint_verdicts(differences: dict[str, MeanKappa]) -> list[str]:
    """A sentence for each kind of verdict."""
    names: dict[str, list[str]] = {}
    for name, (_, (_, low, high)) in differences.items():
        if np.isnan(low):
            sentence = "These data allow no verdict on {}."
        elif high < 0 or low > 0:
            sentence = (
                f"Subjects agree {'more' if low > 0 else 'less'} with {{}} than with each other."
            )
        else:
            sentence = "Undecided, which does not show that the two are equal: {}."
        names.setdefault(sentence, []).append(name)
    said = [sentence.format(say_names(own)) for sentence, own in names.items()]
    return [*said, "No interval is corrected for the number of models."]


def _verdict(model: str, difference: MeanKappa) -> str:
    _, low, high = difference.interval
    if np.isnan(low):
        return f"These data allow no verdict on {model}."
    if high < 0 or low > 0:
        return f"Subjects agree with {model} {'more' if low > 0 else 'less'} than with each other."
    return (
        f"Undecided: subjects' κ with {model} may be anything from {-low:.3f} below to "
        f"{high:.3f} above their κ with each other (95% interval). That does not show that the "
        "two are equal."
    )
