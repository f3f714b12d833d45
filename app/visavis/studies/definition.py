"""All that an experimenter decides about a study. The form and the TOML file both hold this."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    Field,
    SerializeAsAny,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from visavis.errors import Conflict, Refused
from visavis.studies.built_in_models import BuiltInModels, check_built_in_models
from visavis.studies.exclusion import Exclusion
from visavis.studies.questions import Question, Questions
from visavis.studies.sections import Display, Recruitment
from visavis.studies.texts import TEXTS, TextFormat, english_texts, label_texts
from visavis.studies.toml_text import as_toml, design_values, toml_values
from visavis.studies.translation import main_language, translate
from visavis.validation import Checked, Text, check, shaped
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.materials import TableDesign, TableParadigm
from visavis_stimuli.paradigm import AnyParadigm, Design, Files, no_files
from visavis_stimuli.placing import ORDER, Place, Placing
from visavis_stimuli.registry import STUDY_NAME, paradigms, presets

_TOLD = "What subjects are told"


class Definition(Checked):
    placing: ClassVar[Placing] = {
        **dict.fromkeys(["minutes", "compare_with_model", "text_format"], Place(_TOLD)),
        "seed": Place(ORDER),
        "series": Place("More about recruitment"),
    }

    name: Annotated[
        str,
        shaped(
            STUDY_NAME,
            "needs up to 50 lower-case letters, digits and hyphens, like my-study-2",
        ),
    ] = Field(
        title="Name in links",
        description="Lower-case letters, digits and hyphens.",
    )
    title: Text = Field(
        min_length=1, max_length=200, title="Title", description="Subjects do not see it."
    )
    paradigm: str
    language: Annotated[
        str, shaped(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", "must be a code like en, es or pt-BR")
    ] = Field(
        "en",
        title="Language",
        description="A code such as pt-BR. Texts are supplied for en, es, fr and de.",
    )
    text_format: TextFormat = Field(
        "markdown",
        title="Text format",
        description="Plain is as in release 0.1: no Markdown, translation, duration or progress.",
    )
    minutes: int | None = Field(
        None,
        ge=2,
        le=600,
        title="Minutes that it takes",
        description="Said before consent. Leave it empty for an estimate from the design.",
    )
    compare_with_model: bool = Field(
        False,
        title="Show subjects how they did",
        description="On the last screen, beside the model if the study has one.",
    )
    questionnaire: bool = Field(
        False, title="Ask age, gender and eyesight", description="Each answer is optional."
    )
    seed: int | None = Field(
        None,
        ge=0,
        lt=2**63,
        title="Seed",
        description="The same seed and design give the same stimuli. Leave it empty for new ones.",
    )
    series: Annotated[
        str, shaped(r"[a-z0-9-]{0,50}", "can have up to 50 lower-case letters, digits and hyphens")
    ] = Field(
        "",
        title="Series",
        description="Studies with the same name here give a recruitment ID the same subject label.",
    )
    design: SerializeAsAny[Design] = Field({}, validate_default=True)
    recruitment: Recruitment = Recruitment()
    display: Display = Display()
    exclusion: Exclusion = Exclusion()
    models: BuiltInModels = Field({})
    texts: dict[str, Annotated[Text, Field(min_length=1, max_length=20_000)]] = Field({})
    """Only the texts that are replaced."""
    questions: Questions = Field([])

    @field_validator("paradigm")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in paradigms():
            raise ValueError(f"must be one of {', '.join(paradigms())}")
        return name

    @field_validator("design", mode="plain")
    @classmethod
    def _suits_the_paradigm(cls, design: Any, info: ValidationInfo) -> Any:
        if "paradigm" not in info.data:
            return Design()  # The paradigm's own error is reported.
        return paradigms()[info.data["paradigm"]].design_type.model_validate(design)

    @model_validator(mode="after")
    def _can_be_adaptive_if_asked(self) -> Self:
        _ = self.experiment.adaptation
        return self

    @model_validator(mode="after")
    def _replaces_known_texts(self) -> Self:
        if unknown := self.texts.keys() - self.default_texts.keys():
            raise ValueError(f"there is no text named {', '.join(sorted(unknown))}")
        return self

    @property
    def implementation(self) -> AnyParadigm:
        if self.paradigm not in paradigms():
            raise Conflict(f"The paradigm {self.paradigm!r} is not installed.", "unavailable")
        return paradigms()[self.paradigm]

    @property
    def experiment(self) -> Experiment:
        """It can plan and score, but has no stored files to make stimuli of."""
        return self.experiment_with(no_files)

    def experiment_with(self, files: Files) -> Experiment:
        return Experiment(self.implementation.for_study(self.design, files), self.design)

    @property
    def materials(self) -> str | None:
        """The hash of its own table and images, if it has any."""
        contents = self.design.contents if isinstance(self.design, TableDesign) else None
        return contents.hash if contents else None

    @property
    def default_texts(self) -> dict[str, str]:
        experiment = self.experiment
        worded = self._translated(english_texts(experiment, self.text_format))
        return label_texts(experiment) | worded

    @property
    def all_texts(self) -> dict[str, str]:
        return self.default_texts | self.texts

    @property
    def general_texts(self) -> dict[str, str]:
        """They need no paradigm, so a subject can withdraw from a study that is unavailable."""
        return self._translated(TEXTS) | self.texts

    @property
    def markdown_keys(self) -> list[str]:
        """Defaults, and a paradigm's own texts, are plain."""
        return sorted(self.texts) if self.text_format == "markdown" else []

    @property
    def still_in_english(self) -> list[str]:
        """The texts that should be in another language, and are neither translated nor replaced."""
        if main_language(self.language) == "en":
            return []
        english = english_texts(self.experiment, self.text_format)
        unreplaced = {key: text for key, text in english.items() if key not in self.texts}
        return [key for key, text in unreplaced.items() if text and not self._translation(text)]

    def _translated(self, english: dict[str, str]) -> dict[str, str]:
        if main_language(self.language) == "en":
            return english
        return {key: self._translation(text) or text for key, text in english.items()}

    def _translation(self, english: str) -> str | None:
        return None if self.text_format == "plain" else translate(english, self.language)

    def without_secrets(self) -> Self:
        """For files that get published: completion codes and SONA's token would earn payment."""
        # Unchecked: a study with a setting that is no longer valid is still exported.
        wanted = Recruitment.model_construct(target_subjects=self.recruitment.target_subjects)
        return self.model_copy(update={"recruitment": wanted})

    def to_toml(self) -> str:
        # Once a file has `questions = []`, TOML lets nobody add a [[questions]] to it.
        unused = {name for name in ("models", "questions", "series") if not getattr(self, name)}
        values = self.model_dump(mode="json", exclude=unused, exclude_none=True, warnings=False)
        return as_toml(values | {"design": design_values(self.design)})

    def check_before_saving(self) -> None:
        """Refuses what would fail subjects, but must not keep a stored study from opening."""
        if self.display.calibration != "none" and not self.experiment.paradigm.is_scalable:
            raise Refused(
                "Pictures cannot be shown both pixel for pixel and at a visual angle. Give the "
                "design a size, or choose no calibration."
            )
        check_built_in_models(self.experiment, self.models)
        if fault := self.experiment.selection_fault():
            raise Refused(fault)
        plan = self.recruitment
        if plan.mode == "sona" and "/services/" in urlsplit(plan.sona_credit_url).path.lower():
            raise Refused(
                "That is SONA's server-side completion URL, which would show subjects a page of "
                "XML. Use the client-side one, with webstudy_credit.aspx in it."
            )
        if self.series and plan.mode == "single-use links":
            raise Refused(
                "A series knows people by their recruitment ID, and every single-use link has a "
                "new one. Use an open link with ?id=…, or no series."
            )
        self._check_what_needs_scores()
        self._check_question_names()
        # The plain defaults have every placeholder that the others have.
        defaults = label_texts(self.experiment) | english_texts(self.experiment, "plain")
        for key, text in self.texts.items():
            known, used = (set(re.findall(r"\{\w+\}", each)) for each in (defaults[key], text))
            if "{code}" in known - used:
                raise Refused(f"The text {key} needs {{code}}, or subjects never see their code.")
            if known and (unknown := used - known):
                raise Refused(
                    f"The text {key} has {min(unknown)}, which nothing fills in. "
                    f"It can have {', '.join(sorted(known))}."
                )

    def _check_question_names(self) -> None:
        conditions = {column.name.lower() for column in self.experiment.paradigm.columns}
        for question in self.questions:
            if question.column in conditions:
                raise Refused(
                    f"The question {question.name} would be exported as {question.column}, which "
                    "is a condition of the stimuli. Give it another name."
                )

    def _check_what_needs_scores(self) -> None:
        has_criterion = self.design.training_criterion_percent > 0
        if has_criterion and not self.design.training_runs:
            raise Refused("A training criterion needs a training run.")
        needs_scores = has_criterion or self.exclusion.needs_right_answers
        if needs_scores and not self.experiment.task.has_right_answer:
            raise Refused(
                "This task has no right answers. So it can have no training criterion, and no "
                "rule on chance or on the easiest trials."
            )


class _UnknownDesign(Design):
    model_config = ConfigDict(extra="allow")


def unchecked(stored: str) -> Definition:
    """A stored definition that no longer passes, so that its study can be listed and exported."""
    values = json.loads(stored)
    paradigm = paradigms().get(values["paradigm"])
    sections: dict[str, Any] = {
        "design": paradigm.design_type if paradigm else _UnknownDesign,
        "recruitment": Recruitment,
        "display": Display,
        "exclusion": Exclusion,
    }
    if isinstance(paradigm, TableParadigm):
        contents = values["design"].get("contents")
        kind = sections["design"].model_fields["contents"].annotation
        with suppress(ValidationError):  # With them, its settings can be shown and mended.
            values["design"]["contents"] = TypeAdapter(kind).validate_python(contents)
    made = {name: kind.model_construct(**values.get(name, {})) for name, kind in sections.items()}
    made["questions"] = [Question.model_construct(**each) for each in values.get("questions", ())]
    return Definition.model_construct(**values | made)


def from_preset(name: str) -> Definition:
    if name not in presets():
        raise Refused(f"There is no preset named {name!r}. There are: {', '.join(presets())}.")
    paradigm, preset = presets()[name]
    return Definition(name=name, title=preset.title, paradigm=paradigm.name, design=preset.design)


def from_toml(content: bytes, source: str) -> Definition:
    """For a study file that comes alone."""
    values = toml_values(content, source)
    if isinstance(paradigms().get(str(values.get("paradigm"))), TableParadigm):
        raise Refused(f"{source} needs its table and images. Put them all in one zip.")
    try:
        return check(Definition, values)
    except Refused as refusal:
        raise Refused(f"{source}: {refusal}") from None
