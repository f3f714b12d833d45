"""A methods paragraph, from the study's own settings and records."""

from visavis import __version__
from visavis.lab.lab import Lab
from visavis.lab.results import priors, thresholds
from visavis.lab.results.dataset import Dataset
from visavis.lab.sessions import software_versions
from visavis.lab.studies import Study

_RECRUITED = {
    "open link": "through an open link",
    "single-use links": "through single-use links",
    "lab": "in the laboratory",
    "prolific": "on Prolific",
    "sona": "through SONA",
}


def describe_study(lab: Lab, study: Study, *, simulated: bool = False) -> str:
    if study.problem:
        return f"The methods of {study.name} cannot be described. {study.problem}"
    definition, design = study.definition, study.design
    tests = [run.trials for run in study.runs if run.phase == "test"]
    if simulated:
        who = "No person took part: the subjects were simulated, for the study described here."
    else:
        versions = " and ".join(software_versions(lab, study) or [__version__])
        who = (
            f"Subjects were recruited {_RECRUITED[definition.recruitment.mode]}, gave their "
            f"consent, and took the study in a web browser (visavis {versions})."
        )
    sentences = [who, study.paradigm.describe(design)]
    if design.training_runs:
        runs = " and ".join(map(str, design.training_runs))
        sentences.append(f"Training on other stimuli ({runs} trials) was not analysed.")
    sequences = (
        "a single fixed sequence"
        if design.sequences == 1
        else f"one of {design.sequences} fixed sequences, assigned in balance"
    )
    sentences.append(
        f"Each subject took {sum(tests)} test trials in {len(tests)} "
        f"block{'s' * (len(tests) > 1)}, without feedback, from {sequences} "
        f"(seed {study.seed}, paradigm version {study.paradigm_version})."
    )
    if definition.display.calibration == "none":
        sentences.append(
            f"Images were {study.paradigm.image_px} CSS pixels wide and drawn for each "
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
        "Luminance was not calibrated. Reaction times ran from the frame that showed the image."
    )
    return " ".join(sentences)


def describe_analysis(study: Study, dataset: Dataset) -> str:
    sentences = [f"The analysis covers {dataset.included.removeprefix(f'{study.name}: ')}"]
    if study.withdrawals:
        sentences.append(f"The data of {study.withdrawals} more were deleted on withdrawal.")
    sentences.append("No trial was removed as an outlier.")
    if study.paradigm.difficulty_column:
        sentences.append(thresholds.METHOD)
    if study.paradigm.fitted_model:
        sentences.append(priors.METHOD)
    return " ".join(sentences)
