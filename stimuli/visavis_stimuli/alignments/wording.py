"""What subjects read. The runner adds the keys, and any deadline and rating."""

from visavis_stimuli.alignments.design import AlignmentDesign

_GUESS = "Some paths are very hard to see. If you are unsure, make your best guess."
_NO_HURRY = "There is no time limit, but try to spend no more than about 20 seconds on {}."
_WHERE = {
    "click": "In every image",
    "yes/no": "In about half of the images",
    "intervals": "They come in pairs. In one image of each pair",
    "places": "They come in pairs. In one image of each pair",
}
_POINTING = {
    frozenset({"snake"}): "each points roughly along it",
    frozenset({"ladder"}): "each lies roughly across it, like the rungs of a ladder",
    frozenset({"snake", "ladder"}): "either all point roughly along it, or all lie roughly across "
    "it like the rungs of a ladder",
}
_QUESTIONS = {
    "yes/no": "Is there a path?",
    "intervals": "Which image has the path?",
    "places": "Which image has the path?",
}


def texts_for(design: AlignmentDesign) -> dict[str, str]:
    is_click = design.task == "click"
    closing = _GUESS
    if not (design.presentation_ms or design.deadline_ms):
        closing += " " + _NO_HURRY.format("a pair" if design.task == "places" else "an image")
    task = _clicking(design) if is_click else _choosing(design)
    texts = {
        "instructions": f"{_target(design)}\n\n{task}\n\n{closing}",
        "caption_plain": "A few of these dashes form a path. Can you find it?",
        "caption_marked": "Here it is. A click on any of the circled dashes is correct.",
        "caption_harder": "Often the path is harder to see, like this one.",
    }
    if len(design.contours) > 1:
        texts["caption_ladder"] = "This is a path too: its dashes lie across it."
    if not is_click:
        question = _QUESTIONS[design.task]
        if design.presentation_ms:
            question = question.replace("Is ", "Was ").replace(" has ", " had ")
        texts |= {
            "question": question,
            "caption_marked": "Here it is, with its dashes circled.",
            "caption_absent": "This image has no path.",
        }
    return texts


def _target(design: AlignmentDesign) -> str:
    changes = "length, place and direction change from image to image"
    if design.task != "click":
        changes = f"{'length, ' * (len(design.lengths) > 1)}place and direction change each time"
    return (
        f"You will see images made of many small dashes. {_WHERE[design.task]}, a few dashes "
        f"follow one another to form a path, and {_POINTING[frozenset(design.contours)]}. "
        f"The path's {changes}."
    )


def _clicking(design: AlignmentDesign) -> str:
    if not design.presentation_ms:
        return "Find the path and click on any one of its dashes."
    when = "As soon as you can" if design.answer_during else "When the frame is empty"
    return (
        "Look at the centre before each image: it appears only briefly, and may be followed by a "
        f"second image that holds no path. {when}, click where you saw one of the path's dashes."
    )


def _choosing(design: AlignmentDesign) -> str:
    task = {
        "yes/no": "Say whether the image has a path.",
        "intervals": "The two images appear one after the other. Say which had the path: the "
        "first or the second.",
        "places": "The two images appear side by side. Say which has the path: the left or the "
        "right.",
    }[design.task]
    if not design.presentation_ms:
        return task
    mask = ", and is followed by a jumble of dashes to ignore" if design.mask_ms else ""
    if not design.answer_during:
        when = "Answer when the buttons appear."
    elif design.task == "intervals":
        when = "You can answer from the moment that the second appears."
    else:
        when = "Answer as soon as you know."
    return f"{task} Look at the centre beforehand: each image appears only briefly{mask}. {when}"
