"""Every default text in every shipped language."""

import re
from itertools import product

import pytest

from visavis.studies.definition import Definition, from_preset
from visavis.studies.texts import _BY_TASK, english_texts
from visavis.studies.translation import FOLDER, entries_of, shipped_languages, translate
from visavis_stimuli import task
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.wording import texts_for
from visavis_stimuli.images.design import ImagesDesign
from visavis_stimuli.images.paradigm import PARADIGM as IMAGES
from visavis_stimuli.registry import presets

TASKS = ("click", "yes/no", "intervals", "places")


class Unscored:
    answers = ()


def every_english_text():
    experiments = [from_preset(name).experiment for name in presets()]
    texts = {text for each in experiments for text in english_texts(each, "markdown").values()}
    varied = {
        "task": TASKS,
        "contours": (["snake"], ["ladder"], ["snake", "ladder"]),
        "lengths": ([5], [5, 7]),
        **dict.fromkeys(["presentation_ms", "mask_ms", "deadline_ms", "answer_during"], (0, 1)),
    }
    for values in product(*varied.values()):
        design = AlignmentDesign.model_construct(**dict(zip(varied, values, strict=True)))
        texts |= set(texts_for(design).values())
    for kind in TASKS:
        design = ImagesDesign.model_construct(task=kind, contents=Unscored)
        texts |= set(IMAGES.wording(design).values())
    choices = [task.YES_NO, task.INTERVALS, *task.PLACES.values()]
    texts |= {choice.capitalize() for each in choices for choice in each}
    return (texts | {text for pair in _BY_TASK.values() for text in pair}) - {""}


def placeholders(text):
    return sorted(re.findall(r"\{\w+\}", text))


def test_three_languages_are_shipped_and_marked():
    assert shipped_languages() == ["de", "es", "fr"]
    assert all("Model-translated" in each.read_text("utf-8")[:80] for each in FOLDER.iterdir())


@pytest.mark.parametrize("language", shipped_languages())
def test_no_text_or_placeholder_is_missing_and_no_entry_is_left_over(language):
    texts, entries = every_english_text(), entries_of(language)
    assert [text for text in texts if translate(text, language) is None] == []
    assert [each for each in entries if placeholders(each) != placeholders(entries[each])] == []
    assert [each for each in entries if not any(each in text for text in texts)] == []
    assert {each for each in entries if entries[each] in (each, "")} <= {
        "No",
        "Normal",
        "Correct",
    } | {"Incorrect"}


def study(**fields):
    return Definition(**{"name": "a", "title": "A", "paradigm": "light"} | fields)


def test_a_region_gets_its_languages_texts_and_own_texts_stand():
    definition = study(language="es-MX", texts={"agree": "Va"})
    texts = definition.all_texts
    assert (texts["decline"], texts["choice_narrow"], texts["agree"]) == (
        "No acepto",
        "Estrechas",
        "Va",
    )
    assert definition.general_texts["withdraw_button"] == "Borrar mis datos"
    assert definition.still_in_english == []


def test_another_language_lists_what_is_still_in_english():
    definition = study(language="it", texts={"agree": "Accetto"})
    assert set(definition.still_in_english) == definition.all_texts.keys() - {"agree"}
    assert study(language="en-GB").still_in_english == []


def test_a_text_is_never_half_translated():
    assert translate("Is there a path? Which one?", "de") == "Gibt es einen Pfad? Welches?"
    assert translate("Is there a path? Is it mauve?", "de") is None


def test_labels_are_the_experimenters_own_words(discs, monkeypatch):
    monkeypatch.setattr("discs.LABELS", ("Left", "Right"))
    definition = study(paradigm="discs", language="fr", design={"task": "labels", "count": 2})
    assert (definition.all_texts["choice_Right"], definition.still_in_english) == ("Right", [])
