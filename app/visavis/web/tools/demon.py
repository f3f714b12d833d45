"""The Demon's page, for students. It holds no data, so it needs no login."""

from typing import Any

import numpy as np
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from visavis.tools import demon
from visavis.validation import ModelT, check
from visavis.web.services import count_attempt
from visavis_stimuli.bayes.demon_sheet import stage_paths

pages = Blueprint("demon", __name__)


def _asked(model: type[ModelT]) -> ModelT:
    count_attempt("200 per second")  # A class may share one address.
    return check(model, request.args.to_dict())


@pages.get("/demon")
def page() -> ResponseReturnValue:
    return render_template(
        "demon.html",
        rules=demon.RULES,
        slant_step_deg=demon.SLANT_STEP_DEG,
        stage=stage_paths(),
        chapter=demon.compare_with_chapter(),
    )


@pages.get("/api/demon")
def solution() -> ResponseReturnValue:
    solved: dict[str, Any] = vars(demon.ask_demon(_asked(demon.DemonPuzzle)))
    return {name: np.asarray(value).tolist() for name, value in solved.items()}


@pages.get("/api/demon/round")
def game_round() -> ResponseReturnValue:
    return demon.play_round(_asked(demon.DemonRound))


@pages.get("/api/demon/sheet")
def sheet() -> ResponseReturnValue:
    return demon.spin_sheet(_asked(demon.DemonSheet))
