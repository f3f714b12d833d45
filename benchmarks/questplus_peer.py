"""Times questplus on the grid and answers on standard input, in its own environment."""

import json
import statistics
import sys
import time

from questplus import QuestPlus

case = json.load(sys.stdin)
quest = QuestPlus(
    stim_domain={"intensity": case["levels"]},
    param_domain={
        "threshold": case["thresholds"],
        "slope": case["slopes_or_scales"],
        "lower_asymptote": [case["guess"]],
        "lapse_rate": case["lapses"],
    },
    outcome_domain={"response": ["right", "wrong"]},
    func="weibull",
    stim_scale="dB",
)
times, chosen = [], []
for correct in case["correct"]:
    start = time.process_time()
    stimulus = quest.next_stim
    quest.update(stim=stimulus, outcome={"response": "right" if correct else "wrong"})
    times.append(time.process_time() - start)
    chosen.append(case["levels"].index(stimulus["intensity"]))
print(json.dumps({"step_s": statistics.median(times), "chosen": chosen}))
