"""What `study preset` and `study show` print."""

import tomllib

from visavis.studies.definition import Definition, from_preset, from_toml


def printed(**values):
    definition = Definition(name="a", title="A", paradigm="alignments", **values)
    assert from_toml(definition.to_toml().encode(), "file") == definition
    return definition.to_toml()


def test_a_setting_is_listed_only_if_it_applies_or_was_changed():
    def names(**design):
        return tomllib.loads(printed(design=design))["design"].keys()

    idle = {"adaptive_method", "staircase_steps", "between_ms"}
    assert not idle & names()
    assert idle & names(order="adaptive") == {"adaptive_method"}
    assert "staircase_steps" in names(order="adaptive", adaptive_method="staircase")
    assert idle & names(adaptive_method="staircase") == {"adaptive_method"}
    assert idle & names(task="intervals", presentation_ms=200) == {"between_ms"}


def test_short_lists_take_one_line_and_texts_stay_as_typed():
    assert "\ntraining_runs = [5, 10]\n" in printed()
    printed(texts={"consent": "Type\nx = [\n    1,\n    2,\n]\nand go on."})


def test_a_question_can_be_added_to_a_preset():
    added = '[[questions]]\nname = "sleep"\ntext = "Hours?"\nkind = "number"\n'
    text = from_preset("light").to_toml() + added
    assert from_toml(text.encode(), "file").questions[0].name == "sleep"
