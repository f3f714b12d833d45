"""An ambiguous figure, shown briefly at many orientations, and a choice between two readings."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, TypeVar

import numpy as np

from visavis_stimuli.bayes import inference
from visavis_stimuli.bayes.canvas import GAMMA
from visavis_stimuli.bayes.design import ChoiceDesign
from visavis_stimuli.bayes.likelihood import with_lapses
from visavis_stimuli.bayes.prior_model import PriorModel
from visavis_stimuli.bayes.trial_columns import split_conditions
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.paradigm import (
    MODEL,
    Answer,
    Column,
    Conditions,
    GeometryT,
    Illustration,
    Observer,
    Paradigm,
    Picture,
    Stimulus,
    Task,
    Timing,
    View,
    labels,
)
from visavis_stimuli.words import joined

ChoiceDesignT = TypeVar("ChoiceDesignT", bound=ChoiceDesign)

MAX_SIMULATED_LAPSE_RATE = 0.03
SOURCE = "Mamassian, Landy & Maloney, Bayesian Modelling of Visual Perception"
ORIENTATION = Column(
    "orientation_deg",
    "Orientation",
    "How far the figure is turned anticlockwise. At 0, narrow strips are bright above and dark "
    "below, and arcs bulge upward.",
    "deg",
)
HOW_TO_ANSWER = (
    "Look at the centre of the screen. Each picture appears only briefly, and may be followed by "
    "a jumbled pattern, which you can ignore.\n\n"
    "Give your first impression. There is no right or wrong answer, and it is fine to give the "
    "same answer many times in a row. If you are unsure, choose whichever seemed closer.\n\n"
    "Please sit straight, and keep your head and the screen upright throughout."
)
_RULES = {
    "probability matching": "chose each reading with its posterior probability (probability "
    "matching)",
    "MAP": "always chose the more probable reading (MAP)",
}


def choice_texts(first: str, second: str) -> dict[str, str]:
    """The texts that say how to answer, from the labels of the two choices."""
    return {
        f"choice_{first.lower()}": first,
        f"choice_{second.lower()}": second,
        "keys": "Wait until the picture has gone and the question appears: keys do nothing before "
        f"that. Then press the left arrow key ({{first}}) for {first}, or the right arrow key "
        f"({{second}}) for {second}. You can also use the buttons.",
        "caption_example": "The pictures look like this one, turned to many different angles.",
    }


@dataclass(frozen=True, kw_only=True)
class ChoiceParadigm(Paradigm[ChoiceDesignT, GeometryT]):
    """Its geometry holds the trial's conditions under their column names."""

    fitted_model: PriorModel = field()
    mask_description: str
    choices: tuple[str, ...]
    """The two readings. Neither is right."""

    @abstractmethod
    def make_geometry(
        self, conditions: Conditions, mask_seed: int, rng: np.random.Generator
    ) -> GeometryT: ...

    @abstractmethod
    def describe_stimuli(self, design: ChoiceDesignT) -> str:
        """Sentences on the picture and on the question asked."""

    @abstractmethod
    def draw_reading(self, choice: str) -> Picture:
        """What an answer means, as a flat cross-section that looks nothing like a trial."""

    def test_conditions(self, design: ChoiceDesignT) -> list[Conditions]:
        levels = design.levels()
        combinations = list(product(*levels.values())) * design.repeats
        return [dict(zip(levels, values, strict=True)) for values in combinations]

    def training_conditions(
        self, design: ChoiceDesignT, count: int, rng: np.random.Generator
    ) -> list[Conditions]:
        # Spread evenly round the circle, so that practice favours neither reading.
        levels = design.levels()
        orientations = levels.pop("orientation_deg")
        turns = rng.permutation((np.arange(count) + rng.random()) / count)
        return [
            {"orientation_deg": orientations[int(turn * len(orientations))]}
            | {name: values[rng.integers(len(values))] for name, values in levels.items()}
            for turn in turns
        ]

    def make_stimulus(
        self, design: ChoiceDesignT, conditions: Conditions, rng: np.random.Generator
    ) -> Stimulus[GeometryT]:
        geometry = self.make_geometry(conditions, int(rng.integers(2**31)), rng)
        return Stimulus(geometry, dict(conditions))

    def task(self, design: ChoiceDesignT) -> Task:
        timing = Timing(design.gap_ms, design.fixation_ms, design.image_ms, design.mask_ms)
        return labels(self.choices, timing, scored=False)

    def elements(self, geometry: GeometryT) -> dict[str, Any]:
        return dict(self._as_columns([geometry]))

    def observers(self, design: ChoiceDesignT) -> Mapping[str, Observer]:
        def observe(view: View) -> str:
            model = self.fitted_model
            (belief,) = model.posterior(np.array(model.typical), view.elements[0])
            if design.decision_rule == "MAP":
                return self.choices[int(inference.maximum_a_posteriori(belief))]
            return self.choices[int(inference.match_probability(belief, view.rng))]

        return {MODEL: observe}

    def simulate(
        self,
        design: ChoiceDesignT,
        stimuli: Sequence[Stimulus[GeometryT]],
        rng: np.random.Generator,
    ) -> list[tuple[Answer, float]]:
        if not stimuli:
            return []
        model = self.fitted_model
        solution = model.individual(rng)
        trials = self._as_columns([stimulus.geometry for stimulus in stimuli])
        belief = np.empty((len(stimuli), 2))
        for _, rows in split_conditions(trials, model.fitted_apart_by):
            part = {name: values[rows] for name, values in trials.items()}
            contrasts = {name: part[name][0] for name in model.fitted_apart_by}
            belief[rows] = model.posterior(model.at_contrast(solution, contrasts), part)

        lapse_rate = rng.uniform(0, MAX_SIMULATED_LAPSE_RATE)
        readings = inference.match_probability(with_lapses(belief, lapse_rate), rng)
        # Answers slow down as the two readings come closer to a tie.
        doubt = 4 * belief.prod(axis=1)
        pace_ms = 420 * rng.lognormal(0, 0.2)
        rt_ms = design.image_ms + design.mask_ms + pace_ms * rng.lognormal(0.4 * doubt, 0.35)
        return [
            (Answer(choice=self.choices[reading]), rt)
            for reading, rt in zip(readings.tolist(), rt_ms.tolist(), strict=True)
        ]

    def illustrations(self, design: ChoiceDesignT) -> list[Illustration]:
        example = Illustration(self.draw(self._example(design), self.image_px), "caption_example")
        readings = [
            Illustration(self.draw_reading(each), f"caption_{each}") for each in self.choices
        ]
        return [example, *readings]

    def describe(self, design: ChoiceDesignT) -> str:
        sentences = (
            self.describe_stimuli(design),
            f"Grey levels assumed a display gamma of {GAMMA}.",
            _describe_procedure(design, self.mask_description),
            f"The {self.outcome_label.lower()} is the share of “{self.choices[0]}” answers.",
            self._describe_observer(design),
        )
        return " ".join(sentences)

    def _example(self, design: ChoiceDesignT) -> GeometryT:
        """The figure that the model finds most ambiguous, so that it teaches neither reading."""
        model, planned = self.fitted_model, self.test_conditions(design)
        belief = model.posterior(np.array(model.typical), self._as_columns(planned))
        doubt = belief.prod(axis=1).round(6)
        # Contrast does not change the model's doubt, so among equals the clearest is taken.
        contrast = [sum(trial[name] for name in model.fitted_apart_by) for trial in planned]
        chosen = planned[np.lexsort([contrast, doubt])[-1]]
        return self.make_geometry(chosen, 0, np.random.default_rng(0))

    def _describe_observer(self, design: ChoiceDesignT) -> str:
        model = self.fitted_model
        values = "; ".join(
            f"{parameter.label[0].lower()}{parameter.label[1:]}: "
            f"{scale.report(value):.3g}{parameter.unit.replace('deg', '°')}"
            for (parameter, scale), value in zip(model.unknowns, model.typical, strict=True)
        )
        return (
            "The model observer summed over the three-dimensional scenes that could have produced "
            f"the image, weighted by its priors ({values}), and {_RULES[design.decision_rule]}. "
            "It was given the figure's description, not its pixels."
        )

    def _as_columns(self, geometries: Sequence[Mapping[str, Any]]) -> Columns:
        return {
            column.name: np.array([geometry[column.name] for geometry in geometries])
            for column in self.columns
        }


def listed(values: Iterable[object]) -> str:
    return joined(map(str, values), "or")


def _describe_procedure(design: ChoiceDesign, mask: str) -> str:
    """The counts of trials and blocks are left to the Methods' own sentence on the session."""
    phases = {
        "a blank screen": design.gap_ms,
        "a fixation mark": design.fixation_ms,
        "the image": design.image_ms,
        f"a mask of {mask}": design.mask_ms,
    }
    shown = ", then ".join(f"{phase} for {ms} ms" for phase, ms in phases.items() if ms)
    repeats = "once" if design.repeats == 1 else f"{design.repeats} times"
    return (
        f"Each figure appeared {repeats} at each of {360 // design.orientation_step_deg} "
        f"orientations, {design.orientation_step_deg}° apart, in shuffled order. A trial showed "
        f"{shown} (nominal durations, shown in whole frames). The question then appeared, and "
        "subjects gave their first impression with an arrow key or a button."
    )
