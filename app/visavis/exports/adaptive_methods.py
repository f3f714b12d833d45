"""An adaptive procedure, as sentences for a methods section."""

from functools import partial

from visavis.adaptive.tracks import LAG, Tracks
from visavis.lab import Lab
from visavis.results.specification import Specification
from visavis.results.testing.claim_words import say_columns
from visavis.studies.pools import search_of
from visavis.studies.records import Study
from visavis.studies.stimuli import list_sequence_trials


def describe_procedure(lab: Lab, study: Study) -> list[str]:
    """Empty unless the study is adaptive and built. Defaults are those of its first sequence."""
    if (search := search_of(lab, study)) is None:
        return []
    pool = [
        each
        for each in list_sequence_trials(lab, study)
        if (each.sequence, each.phase) == (1, "test")
    ]
    tracks = Tracks.of(study.experiment, pool)
    asked, (low, high) = tracks.adaptation, search.ends_of({})
    repeats = len({each.stimulus_id for each in pool}) < len(pool)
    named = partial(say_columns, Specification.of(study.paradigm, study.task))
    span = f"{low:.3g} to {high:.3g}".replace("-", "−")
    units = f"{'log₁₀ ' * search.is_log}units"
    sentences = [
        f"Test stimuli were drawn from a pool of {len(pool):,}, "
        f"{'without replacement' if repeats else 'none twice'}, in which "
        f"{named([asked.column])} ran from {span} "
        f"(treated on a {'log' if search.is_log else 'linear'} scale).",
        _staircase(tracks, units) if asked.method == "staircase" else _psi(tracks),
        f"So that pictures could be loaded ahead, the level of trial t + {LAG + 1} was chosen from "
        "the answers up to trial t. If no stimulus was left at that level, the next best was used.",
    ]
    if asked.track_columns:
        sentences.append(
            f"There was a track for each value of {named(asked.track_columns)} "
            f"({len(tracks.pool.tracks)} in all), and they were interleaved at random."
        )
    if blank_share := tracks.pool.tracks[0].blank_share:
        sentences.append(f"{blank_share:.0%} of the trials, at random places, had no target.")
    if catches := round(asked.catch_share * asked.track_trials):
        sentences.append(
            f"Of a track's {asked.track_trials} trials, {catches} "
            f"{'was a catch trial' if catches == 1 else 'were catch trials'} with the easiest "
            "stimuli, at random places."
        )
    if asked.interval:
        sentences.append(
            "A track stopped early once the 95% posterior interval of its threshold was at most "
            f"{asked.interval:g} {units} wide."
        )
    return sentences


def _psi(tracks: Tracks) -> str:
    unknown = ", and which end was the easier," * (len(tracks.pool.signs) > 1)
    others = "slope and the lapse rate"
    if tracks.pool.tracks[0].guess is None:
        others = "slope, the lapse rate and the false-alarm rate"
    return (
        "The psi-marginal method (Prins, 2013) chose the level that was expected to tell most "
        f"about the threshold of a logistic function{unknown} with the {others} marginalised."
    )


def _staircase(tracks: Tracks, units: str) -> str:
    """Tracks may differ in their usual start and steps."""
    settings = []
    for track in tracks.pool.tracks:
        start, steps = tracks.start_of(track), tracks.staircase_of(track).steps
        sizes = ", then ".join(f"{step:.3g}" for step in steps)
        settings.append(
            f"near {10**start if tracks.pool.is_log else start:.3g}, with steps of {sizes}"
        )
    down = tracks.staircase_of(tracks.pool.tracks[0]).down
    said = (
        f"A {down}-down-1-up staircase chose the level. It started "
        f"{'; or '.join(dict.fromkeys(settings))} {units}; the step changed at reversals."
    )
    hurry = " Until the first reversal, one right answer was enough for a step down."
    return said + hurry * (down > 1)
