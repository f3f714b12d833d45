"""One question of each kind, as a study file has them."""

QUESTIONS = [
    {"name": "hand", "text": "Hand?", "kind": "choice", "options": ["left", "=1+1"],
     "required": True},
    {"name": "sleep", "text": "Hours of sleep?", "kind": "number", "min": 0, "max": 24},
    {"name": "effort", "text": "Effort?", "kind": "scale", "ends": ["none", "much"],
     "when": "after"},
    {"name": "remarks", "text": "Remarks?", "kind": "text", "when": "after"},
]  # fmt: skip
