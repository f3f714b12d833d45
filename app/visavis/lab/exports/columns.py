"""The exports' columns, each with its meaning and unit."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from visavis.lab.answers import Report
from visavis.lab.lab import Lab
from visavis.lab.studies import Study
from visavis.store.tables import responses, sequences, sessions, stimuli
from visavis.tabular.writing import Heading, Table
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms

SESSION_COLUMNS = {
    "subject": "The observer's label within the study. It is never a recruitment ID.",
    "observer_kind": "human, pilot (a person trying the study), simulated, or model.",
    "status": "finished, unfinished, excluded or screened out.",
    "included": "1 if the observer is in the default analysis: the model, and people who finished "
    "and are not excluded. Always 0 for pilots and simulated subjects.",
    "exclusion_reason": "Why the experimenter excluded the session.",
    "age": "Years, if asked and answered.",
    "gender": "In the subject's words, if asked and answered.",
    "vision": "normal, corrected or impaired, if asked and answered.",
    "study": "The study's name. With subject, it tells observers apart across studies.",
}
_PLACE_COLUMNS = {
    "sequence": "Which of the study's sequences was shown.",
    "phase": "training or test. Analyses use the test trials.",
    "block": "The training run or test block, from 1 within its phase.",
    "trial": "The place in the session, from 1, training included.",
    "stimulus": "The image's name, the same for everyone who saw it.",
}
_SERVERS_COLUMNS = {
    "received_at": "When the server stored the answer, in Unix seconds.",
    "answered_elsewhere": "1 if the subject also answered this trial in another browser, whose "
    "answer came too late to count.",
}


@dataclass(frozen=True)
class Columns:
    conditions: dict[str, str]
    choices: Sequence[str]

    @classmethod
    def of(cls, paradigm: AnyParadigm) -> "Columns":
        return cls({each.name: each.description for each in paradigm.columns}, paradigm.choices)

    @property
    def stimulus(self) -> dict[str, str]:
        return _PLACE_COLUMNS | self.conditions

    @property
    def answer(self) -> dict[str, str]:
        fields = Report.model_fields.items()
        reported = {name: field.description for name, field in fields if field.description}
        click = {name: reported.pop(name) for name in ("x", "y")}
        if self.choices:
            given = {"response": f"The answer: {' or '.join(self.choices)}. Neither is right."}
        else:
            given = click | {"correct": "1 if the answer was right, else 0."}
        return given | reported | _SERVERS_COLUMNS

    @property
    def all(self) -> dict[str, str]:
        return SESSION_COLUMNS | self.stimulus | self.answer

    def dictionary(self) -> Table:
        rows = [[name, unit_of(name), text] for name, text in self.all.items()]
        headings = [
            Heading("column", "Column"),
            Heading("unit", "Unit"),
            Heading("description", "Meaning"),
        ]
        return Table("Data dictionary", headings, rows)


def columns_of(lab: Lab, study: Study) -> Columns:
    """From what is stored, if the paradigm is missing or has other columns by now."""
    if not study.problem:
        return Columns.of(study.paradigm)
    conditions = select(stimuli.c.conditions).join(sequences).filter_by(study_id=study.id).limit(1)
    choices = select(responses.c.choice).join(sessions).filter_by(study_id=study.id).distinct()
    with lab.database.read() as connection:
        names = connection.scalar(conditions) or {}
        given = sorted(filter(None, connection.scalars(choices)))
    installed = paradigms().get(study.definition.paradigm)
    if installed and Columns.of(installed).conditions.keys() == names.keys():
        return Columns(Columns.of(installed).conditions, given)
    return Columns(dict.fromkeys(names, "A condition of the stimulus."), given)


def unit_of(column: str) -> str:
    units = {"ms": "ms", "deg": "deg", "cm": "cm", "px": "pixels", "at": "s", "age": "years"}
    if column in ("x", "y", "px_per_deg"):
        return "pixels per degree" if column == "px_per_deg" else "pixels"
    return units.get(column.rpartition("_")[2], "")
