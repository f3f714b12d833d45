"""What an analysis must know of an adaptive study: where its procedure looked for thresholds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from visavis.adaptive.pool import Described, Pool, adaptation_of, track_name
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Conditions

EASIER = {(1,): "higher", (-1,): "lower", (1, -1): "unknown"}
COLUMNS = {
    "adaptive_method": "psi-marginal or staircase. Either holds a subject's rate near a fixed "
    "value, so the mean of correct says nothing of them: fit a threshold.",
    "adaptive_column": "The condition whose level was adapted. Its value is the level shown.",
    "adaptive_scale": "linear or log: the scale on which levels were chosen and are fitted.",
    "adaptive_easier": "Which levels are easier: higher, lower, or unknown to the design.",
    "adaptive_tracks": "The conditions that tell tracks apart, separated by |.",
    "adaptive_track": "The stimulus's track; all, if there is only one.",
    "pool_low": "The lowest level that the track could have shown.",
    "pool_high": "The highest.",
}
"""Those that an export of such a study adds."""
Ends = tuple[float, float]


@dataclass(frozen=True)
class Search:
    method: str
    column: str
    is_log: bool
    easier: str
    """One of the values of EASIER."""
    track_columns: tuple[str, ...]
    ends: tuple[tuple[str, Ends], ...]
    """Each track's name, with the lowest and the highest level in its pool."""

    @classmethod
    def of(cls, experiment: Experiment, stimuli: Sequence[Described]) -> "Search":
        """From the test stimuli of all sequences."""
        asked, pool = adaptation_of(experiment), Pool.of(experiment, stimuli)
        ends = tuple((track.name, track.ends) for track in pool.tracks)
        return cls(
            asked.method, asked.column, pool.is_log, EASIER[pool.signs], asked.track_columns, ends
        )

    def ends_of(self, conditions: Conditions) -> Ends:
        """Those of the track with these conditions, or else of the whole pool."""
        own = dict(self.ends).get(track_name(self.track_columns, conditions) or "")
        return own or _widest(ends for _, ends in self.ends)

    def cells(self, conditions: Conditions) -> dict[str, str | float | None]:
        """An export's COLUMNS, for a stimulus with these conditions."""
        track = track_name(self.track_columns, conditions)
        low, high = dict(self.ends).get(track or "", (None, None))
        scale, tracks = "log" if self.is_log else "linear", "|".join(self.track_columns) or None
        cells = (self.method, self.column, scale, self.easier, tracks, track, low, high)
        return dict(zip(COLUMNS, cells, strict=True))


def _widest(ends: Iterable[Ends]) -> Ends:
    lows, highs = zip(*ends, strict=True)
    return min(lows), max(highs)
