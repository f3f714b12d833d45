"""The defaults as release 0.1 worded them, which its studies keep through the text format plain.

When a default that it had is reworded, add the new words here with the old ones.
"""

_RELEASED_WORDS = {
    "Rest your eyes,": "You have finished block {block} of {blocks}. Rest your eyes,",
    "You will go on from where you stopped.": (
        "You have answered {answered} of {trials} pictures, and will go on from there."
    ),
    "narrow and wide strips. Say": (
        "narrow and wide strips, turned to a different angle each time. Say"
    ),
    "a curved surface. Say": "a curved surface, turned to a different angle each time. Say",
    "Narrow means this, seen edge on: the": "Narrow: a cut through a surface whose",
    "Wide means this, seen edge on: the": "Wide: a cut through a surface whose",
    **{
        "Wait until the picture has gone and the question appears: keys do nothing before that. "
        f"Then press the left arrow key ({{first}}) for {first}, or the right arrow key "
        f"({{second}}) for {second}. You can also use the buttons.": (
            "Answer with the {first} and {second} keys, or with the buttons."
        )
        for first, second in (("Narrow", "Wide"), ("Egg", "Saddle"))
    },
    # It had no such illustration, and one with no caption is left out.
    "The pictures look like this one, turned to many different angles.": "",
}


def as_released(text: str) -> str:
    for now, then in _RELEASED_WORDS.items():
        text = text.replace(now, then)
    return text
