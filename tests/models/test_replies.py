import numpy as np
import pandas as pd
import pytest

from visavis_stimuli.model_replies import BadReply, read_reply
from visavis_stimuli.stimulus import Answer

PETS, DIGITS, YES_NO = ("cat", "dog", "fox"), ("1", "2", "3"), ("yes", "no")


def read(reply, choices):
    return read_reply(reply, choices, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("reply", "choices", "choice"),
    [
        (np.str_("dog"), PETS, "dog"),
        (" Dog", PETS, "dog"),
        (np.array(["dog"]), PETS, "dog"),
        ("a", ("A", "a"), "a"),
        (2, DIGITS, "2"),
        (np.int64(2), DIGITS, "2"),
        (np.array(2.0), DIGITS, "2"),
        (np.True_, YES_NO, "yes"),
        (0, YES_NO, "no"),
        ({1: 0.2, 2: np.float32(0.7), 3: 0.1}, DIGITS, "2"),
        (pd.Series([0.1, 0.8, 0.1], PETS), PETS, "dog"),
        ({"fox": 1}, PETS, "fox"),
    ],
)
def test_a_choice_as_people_return_it(reply, choices, choice):
    given = read(reply, choices).choice
    assert (given, type(given)) == (choice, str)


@pytest.mark.parametrize(
    "reply", [(3, 4), [3.0, 4], np.array([3, 4], np.uint8), np.array([[3, 4]]), {"y": 4, "x": 3}]
)
def test_a_click_as_people_return_it(reply):
    assert read(reply, ()) == Answer(3.0, 4.0)


def test_probabilities_are_scaled_to_the_tasks_choices():
    answer = read({"cat": 0.01, "dog": 0.03, "fox": 0}, PETS)
    assert answer.probabilities == pytest.approx({"cat": 0.25, "dog": 0.75, "fox": 0})


@pytest.mark.parametrize(
    ("reply", "choices", "cause"),
    [
        ("wolf", PETS, "'wolf' is not one of the choices: cat, dog, fox"),
        (1, PETS, r"trial.choices\[place\]"),
        (0, DIGITS, "0 is not one of"),
        (True, DIGITS, "True is not one of"),
        (0.7, YES_NO, "0.7 is not one of"),
        (np.array([0.2, 0.5, 0.3]), PETS, r"dict\(zip"),
        ({"yes": 0.2}, YES_NO, "add up to 0.2, and it gave none for no"),
        ({"yes": 2.5, "no": 0.1}, YES_NO, "softmax"),
        ({"yes": -0.1, "no": 0.1}, YES_NO, "softmax"),
        ({"yes": float("nan"), "no": 0.1}, YES_NO, "nan"),
        ({"yes": 0, "no": 0}, YES_NO, "every choice the probability 0"),
        ({"yes": 0.5, "Yes": 0.5}, YES_NO, "two probabilities"),
        ({"wolf": 1}, PETS, "wolf"),
        ("12", (), "a click's"),
        ((1, float("nan")), (), "a click's"),
        ((1, 2, 3), (), "a click's"),
    ],
)
def test_what_could_mean_two_things_is_refused(reply, choices, cause):
    with pytest.raises(BadReply, match=cause):
        read(reply, choices)
