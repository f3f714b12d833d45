"""Every stored trial as a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from sqlalchemy import bindparam, select

from visavis.lab.exports.columns import columns_of
from visavis.lab.lab import Lab
from visavis.lab.repeats import answer_column
from visavis.lab.results.dataset import is_included
from visavis.lab.sessions import Session, list_sessions, questionnaires_of
from visavis.lab.stimuli import list_stimuli
from visavis.lab.studies import Study
from visavis.store.tables import responses
from visavis.tabular.writing import Cell, csv_lines, guard

_SESSIONS_AT_ONCE = 5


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
    columns = columns_of(lab, study)
    stimuli: dict[int, list[list[Cell]]] = {}
    for each in list_stimuli(lab, study):
        stimuli.setdefault(each.sequence_id, []).append(each.cells(columns.conditions))
    stored_as = {"correct": "outcome", "response": "choice"}
    names = [stored_as.get(name, name) for name in columns.answer]
    query = (
        select(responses.c.session_id, *map(answer_column, names))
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
                study.name,
            ]
            yield SessionRows(
                session, cells, stimuli[session.sequence_id], answers.get(session.id, [])
            )


def csv_chunks(lab: Lab, study: Study, *, simulated: bool) -> Iterator[bytes]:
    yield csv_lines([columns_of(lab, study).all])[0].encode()
    # Most of a row repeats, so each session's and each stimulus's part is formatted only once.
    shown: dict[int, list[str]] = {}
    for each in session_rows(lab, study, simulated=simulated):
        if each.session.sequence_id not in shown:
            shown[each.session.sequence_id] = [line[:-2] for line in csv_lines(each.stimuli)]
        own = csv_lines([map(guard, each.cells)])[0][:-2]
        parts = zip(shown[each.session.sequence_id], csv_lines(each.answers), strict=False)
        yield "".join([f"{own},{stimulus},{answer}" for stimulus, answer in parts]).encode()
