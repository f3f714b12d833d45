"""A trial of two pictures, as the subject's browser gets it."""

from tests.support.browser import pixels
from tests.support.labs import add_study
from tests.support.subjects import Subject
from visavis.studies.definition import from_preset

STRAIGHT = from_preset("field-1993").design.model_dump() | {"turns_deg": [0], "training_runs": []}


def test_a_target_and_its_foil_are_sent_at_the_same_size(lab, client):
    study = add_study(lab, design=STRAIGHT)
    headers = {"Authorization": f"Bearer {Subject(client).start().code}"}
    pairs = [
        [
            client.get(f"/api/{name}/{trial}/512", headers=headers).data
            for name in study.task.pictures
        ]
        for trial in range(1, 21)
    ]
    assert sum(len(first) != len(second) for first, second in pairs) <= 2
    _, stimulus = next(study.experiment.sequence(study.seed, 1))
    assert (pixels(pairs[0][1])[..., 0] == study.experiment.draw(stimulus.geometry, "image2")).all()
