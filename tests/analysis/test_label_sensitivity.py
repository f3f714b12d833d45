"""d′ at each level of a task with labels."""

from itertools import product

import pandas as pd

import visavis


def test_a_bias_to_one_label_is_no_sensitivity_to_its_category():
    rows = [
        {"subject": "S1", "answer": label, "category": label, "size": size, "response": "clock"}
        for label, size, _ in product(("bear", "clock", "knife"), (1, 2), range(10))
    ]
    trials = pd.DataFrame(rows)
    assert "sensitivity-curves" not in visavis.analyze(trials, x="category").figure_names
    assert "sensitivity-curves" in visavis.analyze(trials, x="size").figure_names
