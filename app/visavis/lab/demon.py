"""The Demon's puzzle, asked the same way by the page and the command."""

from visavis.errors import Refused
from visavis.validation import Checked
from visavis_stimuli.bayes.demon import Mode, Solution, solve
from visavis_stimuli.bayes.gains import GainName, named_gain


class DemonQuestion(Checked):
    image_angle: float
    mode: Mode = "exact"
    prior_mean: float = 90
    prior_sd: float = 30
    gain: GainName = "within"
    tolerance: float = 5
    win: float = 100
    loss: float = -50
    seed: int = 0


def ask_demon(asked: DemonQuestion) -> Solution:
    try:
        gain = named_gain(asked.gain, asked.tolerance, asked.win, asked.loss)
        return solve(
            asked.image_angle, asked.mode, asked.prior_mean, asked.prior_sd, gain, asked.seed
        )
    except ValueError as error:
        raise Refused(str(error)) from None
