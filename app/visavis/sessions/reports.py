"""What a browser says of a trial. New fields are optional: an outbox may outlive an upgrade."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from visavis.errors import Refused
from visavis.validation import Checked, Text
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import MAX_TRIALS, Answer

MAX_ANSWERS_AT_ONCE = 50
# A laptop may sleep through a long holiday with a trial on its screen.
Milliseconds = Annotated[float, Field(ge=0, le=30 * 24 * 3600e3)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Positive = Annotated[float, Field(gt=0, le=100_000)]


class Report(Checked):
    """One trial as the browser saw it. The descriptions are the exports' data dictionary."""

    trial: int = Field(ge=1, le=2 * MAX_TRIALS)
    x: float | None = Field(
        None, description="The click's column in the native image; pixel centres are whole numbers."
    )
    y: float | None = Field(None, description="The click's row in the native image, downward.")
    choice: Text | None = Field(None, max_length=200)
    timed_out: int = Field(0, ge=0, le=1)
    confidence: int | None = None
    rt_ms: Milliseconds | None = Field(
        description="From the trial's first picture to the click or key, hidden time included."
    )
    onset_source: Literal["presentation", "frame"] = Field(
        description="presentation if the browser reported when the image reached the display; "
        "frame if the next frame's start stands for it."
    )
    input: Literal["mouse", "touch", "pen", "keyboard"] | None = Field(
        description="What gave the answer: mouse, touch, pen or keyboard."
    )
    showings: Count = Field(
        description="How often the trial was shown; above 1 after a reload in mid-trial, or "
        "if another browser had shown it."
    )
    resumed: int = Field(
        ge=0, le=1, description="1 for the first answer after a reload, or in another browser."
    )
    gap_ms: Milliseconds = Field(description="How long the grey before this trial lasted.")
    shown_ms: Milliseconds = Field(
        description="How long the first picture was on screen: as achieved if timed, else "
        "until the answer."
    )
    frame_ms: Milliseconds = Field(description="The median interval between frames.")
    late_frames: Count = Field(
        description="Frames that came over half a frame late in timed phases."
    )
    hidden_ms: Milliseconds = Field(
        description="Time with the page hidden after the image's onset."
    )
    gap_hidden_ms: Milliseconds = Field(description="Time with the page hidden before the onset.")
    focus_losses: Count = Field(description="How often the window lost focus during the trial.")
    resizes: Count = Field(
        description="How often the window was resized or zoomed during the trial."
    )
    full_screen: int = Field(ge=0, le=1, description="1 if in full screen at the answer.")
    viewport_width: Count = Field(description="The window's width in CSS pixels.")
    viewport_height: Count = Field(description="The window's height in CSS pixels.")
    pixel_ratio: Positive = Field(description="Device pixels per CSS pixel.")
    image_px: Count = Field(description="The width of a picture as drawn for this screen.")
    shown_px: Positive = Field(
        description="Its width on the screen, in device pixels; equal to image_px unless "
        "pinch-zoomed."
    )
    px_per_deg: Positive | None = Field(
        None, description="Device pixels per degree of visual angle, if calibrated."
    )
    distance_cm: Positive | None = Field(None, description="The viewing distance, if calibrated.")
    durations_ms: list[Milliseconds] | None = Field(
        None,
        max_length=50,
        description="How long each frame of the trial lasted, in order, separated by |. A frame "
        "that an answer came before has 0.",
    )

    @model_validator(mode="after")
    def _has_a_time_unless_missed(self) -> Self:
        if {self.rt_ms is None, self.input is None} != {bool(self.timed_out)}:
            raise ValueError("rt_ms and input are empty exactly when the trial timed out")
        return self

    @property
    def stamp_ms(self) -> float:
        """Tells this answer from another to the same trial."""
        return self.gap_ms if self.rt_ms is None else self.rt_ms


class Delivery(Checked):
    tab: str = Field(max_length=32)
    answers: list[Report] = Field(min_length=1, max_length=MAX_ANSWERS_AT_ONCE)


def answer_in(report: Report, experiment: Experiment) -> Answer:
    """Refuses a report that the task could not have given."""
    task, answer = experiment.task, Answer(report.x, report.y, report.choice)
    if report.timed_out:
        if not task.deadline_ms or answer != Answer() or report.confidence is not None:
            raise Refused("A trial is timed_out only under a deadline, and then has no answer.")
        return answer
    if task.choices:
        if report.choice not in task.choices or (report.x, report.y) != (None, None):
            raise Refused(f"The answer must be a choice of {' or '.join(task.choices)}.")
    elif report.choice is not None or not all(
        value is not None and -0.5 <= value <= side_px - 0.5
        for value, side_px in zip((report.x, report.y), experiment.picture_px, strict=True)
    ):
        raise Refused("The answer must be a click with x and y inside the image.")
    if report.confidence not in (range(1, task.confidence_levels + 1) or [None]):
        raise Refused(f"confidence does not fit this task's {task.confidence_levels} levels.")
    return answer
