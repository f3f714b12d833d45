"""A paradigm's stimuli and its model's answers, with no lab."""

from visavis_stimuli.experiment import Experiment
from visavis_stimuli.observer import MODEL, ask


def stimuli_of(paradigm, design, seed=1):
    return (stimulus for _, stimulus in Experiment(paradigm, design).sequence(seed, 1))


def model_answers(paradigm, design, stimuli):
    experiment, model = Experiment(paradigm, design), paradigm.observers(design)[MODEL]
    return [ask(model, experiment.view(each, MODEL, (0, 1, at))) for at, each in enumerate(stimuli)]


def model_outcomes(paradigm, design, stimuli):
    answers = model_answers(paradigm, design, stimuli)
    return list(map(Experiment(paradigm, design).is_correct, stimuli, answers))
