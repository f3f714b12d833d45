"""Every stored trial as a row, with the dictionary of its columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from sqlalchemy import bindparam, select

from visavis.lab.answers import Report
from visavis.lab.lab import Lab
from visavis.lab.results.dataset import is_included
from visavis.lab.sessions import Session, list_sessions, questionnaires_of
from visavis.lab.stimuli import list_stimuli
from visavis.lab.studies import Study
from visavis.store.tables import responses
from visavis.tabular.writing import Cell, Heading, Table, csv_lines, guard
from visavis_stimuli.paradigm import AnyParadigm

_SESSIONS_AT_ONCE = 5
SESSION_COLUMNS = {
    "subject": "The observer's label within the study. It is never a recruitment ID.",
    "observer_kind": "human, pilot (a person trying the study), simulated, or model.",
    "status": "finished, unfinished, excluded or screened out.",
    "included": "1 if the observer is in the default analysis: the model and finished subjects.",
    "exclusion_reason": "Why the experimenter excluded the session.",
    "age": "Years, if asked and answered.",
    "gender": "In the subject's words, if asked and answered.",
    "vision": "normal, corrected or impaired, if asked and answered.",
}
_PLACE_COLUMNS = {
    "sequence": "Which of the study's sequences was shown.",
    "phase": "training or test. Analyses use the test trials.",
    "block": "The training run or test block, from 1 within its phase.",
    "trial": "The place in the session, from 1, training included.",
    "stimulus": "The image's name, the same for everyone who saw it.",
}


def stimulus_columns(paradigm: AnyParadigm) -> dict[str, str]:
    return _PLACE_COLUMNS | {each.name: each.description for each in paradigm.columns}


def answer_columns(paradigm: AnyParadigm) -> dict[str, str]:
    reported = {
        name: field.description for name, field in Report.model_fields.items() if field.description
    }
    click = {name: reported.pop(name) for name in ("x", "y")}
    if paradigm.choices:
        answer = {"response": f"The answer: {' or '.join(paradigm.choices)}. Neither is right."}
    else:
        answer = click | {"correct": "1 if the answer was right, else 0."}
    return (
        answer | reported | {"received_at": "When the server stored the answer, in Unix seconds."}
    )


def all_columns(paradigm: AnyParadigm) -> dict[str, str]:
    return SESSION_COLUMNS | stimulus_columns(paradigm) | answer_columns(paradigm)


def unit_of(column: str) -> str:
    units = {"ms": "ms", "deg": "deg", "cm": "cm", "px": "pixels", "at": "s", "age": "years"}
    if column in ("x", "y", "px_per_deg"):
        return "pixels per degree" if column == "px_per_deg" else "pixels"
    return units.get(column.rpartition("_")[2], "")


def dictionary(paradigm: AnyParadigm) -> Table:
    rows = [[name, unit_of(name), text] for name, text in all_columns(paradigm).items()]
    headings = [
        Heading("column", "Column"),
        Heading("unit", "Unit"),
        Heading("description", "Meaning"),
    ]
    return Table("Data dictionary", headings, rows)


@dataclass(frozen=True)
class SessionRows:
    """A row is the session's cells, a stimulus's cells and an answer's cells."""

    session: Session
    cells: Sequence[Cell]
    stimuli: Sequence[Sequence[Cell]]
    answers: Sequence[Sequence[Cell]]

    def trials(self) -> Iterator[list[Cell]]:
        return (
            [*shown, *answer] for shown, answer in zip(self.stimuli, self.answers, strict=False)
        )


def exported_sessions(lab: Lab, study: Study, *, simulated: bool) -> list[Session]:
    return [each for each in list_sessions(lab, study) if simulated or each.kind != "simulated"]


def session_rows(lab: Lab, study: Study, *, simulated: bool) -> Iterator[SessionRows]:
    """Reads a few sessions at a time, so that memory stays flat and saves are not held up."""
    chosen = exported_sessions(lab, study, simulated=simulated)
    about = questionnaires_of(lab, study)
    stimuli: dict[int, list[list[Cell]]] = {}
    for each in list_stimuli(lab, study):
        stimuli.setdefault(each.sequence_id, []).append(each.cells(study.paradigm))
    stored_as = {"correct": "outcome", "response": "choice"}
    names = [stored_as.get(name, name) for name in answer_columns(study.paradigm)]
    query = (
        select(*responses.c[("session_id", *names)])
        .where(responses.c.session_id.in_(bindparam("ids", expanding=True)))
        .order_by(*responses.primary_key)
    )
    for start in range(0, len(chosen), _SESSIONS_AT_ONCE):
        some = chosen[start : start + _SESSIONS_AT_ONCE]
        lab.database.give_way()
        with lab.database.read() as connection:
            rows = connection.execute(query, {"ids": [each.id for each in some]}).all()
        answers = {key: [row[1:] for row in own] for key, own in groupby(rows, itemgetter(0))}
        for session in some:
            lab.database.give_way()
            cells = [
                *(session.label, session.kind, session.status),
                int(is_included("subjects", session.kind, session.status)),
                session.exclusion_reason,
                *about.get(session.id, (None, None, None)),
            ]
            yield SessionRows(
                session, cells, stimuli[session.sequence_id], answers.get(session.id, [])
            )


def csv_chunks(lab: Lab, study: Study, *, simulated: bool) -> Iterator[bytes]:
    yield csv_lines([all_columns(study.paradigm)])[0].encode()
    # Most of a row repeats, so each session's and each stimulus's part is formatted only once.
    shown: dict[int, list[str]] = {}
    for each in session_rows(lab, study, simulated=simulated):
        if each.session.sequence_id not in shown:
            shown[each.session.sequence_id] = [line[:-2] for line in csv_lines(each.stimuli)]
        own = csv_lines([map(guard, each.cells)])[0][:-2]
        parts = zip(shown[each.session.sequence_id], csv_lines(each.answers), strict=False)
        yield "".join([f"{own},{stimulus},{answer}" for stimulus, answer in parts]).encode()
