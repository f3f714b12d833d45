"""The sections of a study file that say how subjects arrive, and how pictures are displayed."""

from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import (
    Field,
    model_validator,
)

from visavis.validation import Checked, Text, shaped
from visavis_stimuli.placing import Place, Placing


class Recruitment(Checked):
    placing: ClassVar[Placing] = {
        "id_parameter": Place("More about recruitment", unless=("mode", "single-use links")),
        "screen_out_code": Place("More about recruitment"),
        "sona_credit_url": Place(when=("mode", "sona")),
    }

    mode: Literal["open link", "single-use links", "lab", "prolific", "sona"] = Field(
        "open link",
        title="How subjects arrive",
        description="Lab mode offers the next subject a fresh start on the same computer.",
    )
    target_subjects: int = Field(
        0,
        ge=0,
        le=100_000,
        title="Subjects wanted",
        description="The study closes when this many have finished. 0 means no limit.",
    )
    id_parameter: Annotated[
        str, shaped(r"[\w.-]{0,50}", "can have up to 50 letters, digits and . _ -")
    ] = Field(
        "",
        title="ID parameter",
        description="The link's parameter with the subject's ID, unless it is PROLIFIC_PID, "
        "survey_code or id.",
    )
    completion_code: Text = Field(
        "",
        max_length=100,
        title="Completion code",
        description="Shown once every answer is stored. Prolific needs one.",
    )
    screen_out_code: Text = Field(
        "",
        max_length=100,
        title="Screen-out code",
        description="Shown to a subject whose screen is unsuitable, or who fails the training.",
    )
    sona_credit_url: Text = Field(
        "",
        max_length=1000,
        title="SONA completion URL",
        description="The client-side one, from the study's page in SONA.",
    )

    @property
    def needs_id(self) -> bool:
        """Without one, the platform cannot pay or credit anybody."""
        return self.mode in ("prolific", "sona")

    @model_validator(mode="after")
    def _has_what_the_platform_needs(self) -> Self:
        if self.mode == "prolific" and not self.completion_code:
            raise ValueError("Prolific needs a completion code")
        if self.completion_code and self.screen_out_code == self.completion_code:
            raise ValueError("the screen-out code must differ from the completion code")
        url = urlsplit(self.sona_credit_url)
        is_credit_url = url.scheme in ("https", "http") and "credit_token" in parse_qs(url.query)
        if self.mode == "sona" and not is_credit_url:
            raise ValueError("SONA needs its completion URL: https://…&credit_token=…")
        return self


class Display(Checked):
    placing: ClassVar[Placing] = {"size_deg": Place(unless=("calibration", "none"))}

    calibration: Literal["none", "card and blind spot", "card and typed distance"] = Field(
        "none",
        title="Calibration",
        description="Measures the screen and the viewing distance before the instructions.",
    )
    size_deg: float = Field(
        8, ge=2, le=40, title="Image size (degrees)", description="Applies with calibration."
    )
    full_screen: bool = Field(
        True, title="Ask for full screen", description="The session goes on if it is refused."
    )
