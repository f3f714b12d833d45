"""The Demon's game, as its page asks for it."""

import numpy as np
import pytest

from visavis.tools.demon import DemonRound, play_round


@pytest.fixture
def database_url():
    return ""


def test_the_truth_comes_only_after_the_guess_and_is_paid_by_the_gain_function(client):
    def ask(query=""):
        return client.get(f"/api/demon/round?seed=7{query}").json

    shown = ask()
    assert (shown["paid"], set(shown["paths"])) == (None, {"image", "image-arc"})
    truth = ask("&guess=0")["paid"]["world_deg"]
    for query, gain in {"5": 100, "5.1": -50, "3&gain=squared": -9, "3&gain=absolute": -3}.items():
        error, _, terms = query.partition("&")
        played = ask(f"&guess={truth + float(error):.1f}&{terms}")
        assert played["image_deg"] == shown["image_deg"]
        assert played["paid"]["gains"]["player"] == pytest.approx(gain)


def test_in_a_long_game_the_rules_earn_what_theory_says():
    """Under squared error, matching pays twice what the mean does, unless it knows the truth."""
    rounds = [
        DemonRound(mode="binned", gain="squared", seed=seed, guess=90) for seed in range(1500)
    ]
    gains = [play_round(each)["paid"]["gains"] for each in rounds]
    earned = {name: np.mean([each[name] for each in gains]) for name in gains[0]}
    assert earned["mean"] > earned["map"] > earned["ml"]
    assert earned["player"] == pytest.approx(-(30**2), rel=0.1)
    assert earned["matching_draw"] / earned["mean"] == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("round?guess=181", "guess"),
        ("round?prior_sd=0", "prior SD"),
        ("round?seed=-1", "seed"),
        ("round?guess=90&win=-60", "must exceed the loss"),
        ("sheet?world_angle=180", "world_angle"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(client, query, cause):
    reply = client.get(f"/api/demon/{query}")
    assert (reply.status_code, cause in reply.json["error"]) == (422, True)
