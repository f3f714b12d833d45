"""The stimuli and the trial, as sentences for a methods section."""

from visavis_stimuli.images.design import EVERYONE, Condition, ImagesDesign
from visavis_stimuli.images.table import CIRCLE, RECTANGLE
from visavis_stimuli.task import Duration
from visavis_stimuli.words import joined


def describe(design: ImagesDesign) -> str:
    parts = [*_images(design), *_conditions(design), _trial(design), _answer(design)]
    return " ".join([*parts, *_plan(design)])


def _images(design: ImagesDesign) -> list[str]:
    known, (width, height) = design.known, design.frame_px
    size = f"{'' if known.is_one_size else 'up to '}{known.largest_px[0]} × {known.largest_px[1]}"
    sentences = [
        f"Stimuli were {known.file_count:,} images of {size} pixels"
        f"{', masks included' * bool(known.masked_rows)}, in 8-bit sRGB, on a background of grey "
        f"level {design.background_grey}."
    ]
    if design.size_px:
        how = "each by its own factor" if design.scaling == "each to the size" else design.scaling
        sentences.append(
            f"The server scaled them{'' if known.is_one_size else f', {how},'} to fit a frame of "
            f"{width} × {height}, and that to each screen, in one step (Lanczos filter on the sRGB "
            "values)."
        )
    if not known.is_one_size:
        sentences.append(
            "Each was centred in the same frame, to which the size given below refers."
        )
    return sentences


def _conditions(design: ImagesDesign) -> list[str]:
    """But for a category that is the answer, which is listed with the choices."""
    factors = [
        f"{each.name} ({', '.join(_levels(each))})"
        for each in design.known.conditions
        if len(_levels(each)) > 1 and each.name not in (*CIRCLE, *RECTANGLE)
        if _levels(each) != design.known.answers
    ]
    return [f"The test stimuli varied in {joined(factors)}."] if factors else []


def _levels(condition: Condition) -> list[str]:
    levels = [level for level in condition.test_rows if level != EVERYONE]
    return sorted(levels, key=float) if condition.is_numeric else levels


def _lasting(duration: Duration) -> str:
    return f"for the table's {duration}" if isinstance(duration, str) else f"for {duration} ms"


def _trial(design: ImagesDesign) -> str:
    timing, known = design.timing, design.known
    shown = {"intervals": "each of two images", "places": f"{known.picture_count} images in a row"}
    parts = [f"the background {_lasting(timing.gap_ms)}"] if timing.gap_ms else []
    if timing.fixation_ms:
        parts.append(f"a fixation cross {_lasting(timing.fixation_ms)}")
    how_long = _lasting(timing.image_ms) if timing.image_ms else "until the answer"
    parts.append(f"{shown.get(design.task, 'the image')} {how_long}")
    if timing.mask_ms:
        mask = "the row's mask"
        if known.masked_rows < known.training_rows + sum(known.test_rows):
            mask = f"{mask} or else " * bool(known.masked_rows) + "a mask of grey 1/f noise"
        parts[-1] += f", followed by {mask} {_lasting(timing.mask_ms)}"
    if design.task == "intervals":
        parts[-1] += f", with {timing.between_ms} ms between the intervals"
    return f"A trial showed {', then '.join(parts)}."


def _answer(design: ImagesDesign) -> str:
    task = design.make_task()
    if not task.choices:
        return "Subjects clicked on the target, and were right within its region."
    none_right = "" if task.has_right_answer else " No answer was right or wrong."
    return (
        f"Subjects chose among {len(task.choices)} answers: {', '.join(task.choices)}.{none_right}"
    )


def _plan(design: ImagesDesign) -> list[str]:
    sentences, groups = [], design.groups
    if design.between:
        name = design.condition(design.between).name
        sentences.append(f"The condition {name} varied between subjects ({', '.join(groups)}).")
    if any(design.sample_sizes(group) != design.row_counts(group) for group in groups):
        sentences.append(
            f"Each sequence held {sum(design.sample_sizes(groups[0])):,} of the table's "
            f"{sum(design.known.test_rows):,} test rows, stratified by answer and conditions, and "
            "dealt so that the rows of a block and group were in equally many sequences, to "
            "within one."
        )
    if design.repeats > 1:
        sentences.append(f"Each test row was shown {design.repeats} times.")
    if design.known.has_blocks:
        sentences.append("The table set the blocks and their order.")
    if design.training_runs and not design.known.training_rows:
        sentences.append("Training used images of the test.")
    return sentences
