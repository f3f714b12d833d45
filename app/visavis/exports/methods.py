"""A methods paragraph, from the study's own settings and records."""

from collections import Counter

from visavis import __version__
from visavis.exports.adaptive_methods import describe_procedure
from visavis.exports.model_methods import describe_models
from visavis.lab import Lab
from visavis.results.dataset import Dataset
from visavis.results.fitting import priors, threshold_words
from visavis.results.rates.sensitivity import overall, say_indices
from visavis.sessions.records import list_sessions, software_versions
from visavis.studies.records import Study
from visavis_stimuli.paradigm import Design, Task
from visavis_stimuli.words import count_of, joined

_RECRUITED = {
    "open link": "through an open link",
    "single-use links": "through single-use links",
    "lab": "in the laboratory",
    "prolific": "on Prolific",
    "sona": "through SONA",
}


def describe_study(lab: Lab, study: Study, *, simulated: bool = False) -> str:
    """In paragraphs, with a blank line between them."""
    if study.problem:
        return f"The methods of {study.name} cannot be described. {study.problem}"
    if simulated:
        who = "No person took part: the subjects were simulated, for the study described here."
    else:
        versions = joined(software_versions(lab, study) or [__version__])
        who = (
            f"Subjects were recruited {_RECRUITED[study.definition.recruitment.mode]}, gave "
            f"their consent, and took the study in a web browser (visavis {versions})."
        )
    paragraphs = [
        " ".join([who, *([] if simulated else _describe_exclusions(lab, study))]),
        *describe_design(lab, study),
        " ".join(describe_models(lab, study)),
    ]
    return "\n\n".join(filter(None, paragraphs))


def describe_design(lab: Lab, study: Study) -> list[str]:
    """The paragraphs that hold whoever takes part: the stimuli and task, then a session."""
    trial = [study.experiment.describe(), *_describe_answers(study.task)]
    return [" ".join(trial), " ".join([*_describe_session(lab, study), *_describe_display(study)])]


def _describe_session(lab: Lab, study: Study) -> list[str]:
    design = study.design
    tests = [run.trials for run in study.experiment.runs if run.phase == "test"]
    sentences = [_describe_training(design)] if design.training_runs else []
    sequences = (
        "a single sequence"
        if design.sequences == 1
        else f"one of {design.sequences} sequences, assigned in balance"
    )
    order = "an order of their own" if design.order == "shuffled" else "the sequence's fixed order"
    if design.order == "shuffled" and study.paradigm.has_fixed_blocks:
        order += " within each block"
    if study.experiment.adaptation:
        order = "an order that followed their answers"
    up_to = "up to " * study.experiment.may_stop_early
    sentences.append(
        f"Each subject took {up_to}{sum(tests)} test trials in "
        f"{count_of(len(tests), 'block')}, from {sequences} "
        f"(seed {study.seed}, paradigm version {study.paradigm_version}), in {order}."
    )
    return [*sentences, *describe_procedure(lab, study), _describe_feedback(study)]


def _describe_display(study: Study) -> list[str]:
    definition, sentences = study.definition, []
    if not study.paradigm.is_scalable:
        sentences.append(
            f"Images were shown pixel for pixel, {study.experiment.picture_px[0]} of each device's "
            "own pixels wide, with no scaling; viewing distance was not controlled."
        )
    elif definition.display.calibration == "none":
        sentences.append(
            f"Images were {study.experiment.picture_px[0]} CSS pixels wide and drawn for each "
            "device's own pixels; viewing distance was not controlled."
        )
    else:
        distance = (
            "the blind spot (Li et al., 2020)"
            if "blind" in definition.display.calibration
            else "a typed measurement"
        )
        sentences.append(
            f"Images were scaled to {definition.display.size_deg:g}° of visual angle, from a bank "
            f"card for pixel size and {distance} for viewing distance."
        )
    sentences.append(
        "Luminance was not calibrated. Reaction times ran from the onset of the first picture."
    )
    return sentences


def _describe_training(design: Design) -> str:
    runs = joined(map(str, design.training_runs))
    said = f"Training ({runs} trial{'s' * (runs != '1')}) was not analysed."
    if not design.training_criterion_percent:
        return said
    attempts = count_of(1 + design.training_repeats, "attempt")
    return (
        f"{said} To go on, subjects had to get {design.training_answers_needed} of the "
        f"{design.training_runs[-1]} trials of its last run right, within {attempts}."
    )


def _describe_answers(task: Task) -> list[str]:
    sentences = []
    if task.answer_during and task.frames[-1].ms is not None:
        sentences.append("Answers counted from the last picture's onset, and ended the trial.")
    if task.deadline_ms:
        fate = "wrong" if task.has_right_answer else "missing"
        sentences.append(
            f"A trial with no answer {task.deadline_ms} ms after answers began to count was "
            f"counted as {fate}."
        )
    else:
        sentences.append("There was no time limit.")
    if task.confidence_levels:
        sentences.append(
            f"After each answer subjects rated their confidence from 1 to {task.confidence_levels}."
        )
    return sentences


def _describe_feedback(study: Study) -> str:
    given = study.task.feedback
    if given and given.in_test_too:
        return f"Feedback followed every {given.after}, in the test too."
    if given and study.design.training_runs:
        return f"Feedback followed each training {given.after}; the test had none."
    return "There was no feedback."


def _describe_exclusions(lab: Lab, study: Study) -> list[str]:
    """Each rule with the number who broke it, and what the experimenter then decided."""
    rules = study.definition.exclusion.in_words(study.task)
    if not rules:
        return []
    people = [each for each in list_sessions(lab, study) if each.kind == "human"]
    caught = [each for each in people if each.broken_rules]
    counts = Counter(name for each in caught for name in (each.broken_rules or "").split())
    listed = "; ".join(f"{words} (n = {counts[name]})" for name, words in rules.items())
    sentences = [
        f"By rules fixed before the first subject started, subjects were excluded for {listed}.",
        f"In all, the rules excluded {count_of(len(caught), 'subject')}.",
    ]
    if undone := sum(each.status != "excluded" for each in caught):
        sentences.append(f"The experimenter undid {undone} of these exclusions.")
    if others := sum(each.status == "excluded" and not each.broken_rules for each in people):
        sentences.append(f"The experimenter excluded {others} more, outside the rules.")
    return sentences


def describe_analysis(study: Study, dataset: Dataset) -> str:
    sentences = [f"The analysis covers {dataset.included.removeprefix(f'{study.name}: ')}"]
    if study.withdrawals:
        sentences.append(f"The data of {study.withdrawals} more were deleted on withdrawal.")
    sentences.append("No trial was removed as an outlier.")
    if not dataset.specification.search:  # An adaptive study's results have no d′.
        sentences += say_indices(dataset, overall(dataset))
    sentences.append(threshold_words.say_method(dataset))
    if model := study.paradigm.fitted_model:
        sentences += [model.method, priors.METHOD]
    return " ".join(filter(None, sentences))
