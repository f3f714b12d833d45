"""Every stored trial as a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from operator import itemgetter

from sqlalchemy import bindparam, select

from visavis.exports.columns import Columns, columns_of
from visavis.lab import Lab
from visavis.results.dataset import is_included
from visavis.sessions.records import Session, list_sessions, questionnaires_of
from visavis.sessions.repeats import answer_column
from visavis.sessions.replies import replies_of
from visavis.sessions.wordings import version_numbers
from visavis.store.tables import answered_trials, responses, trials
from visavis.studies.records import Study
from visavis.studies.stimuli import list_sequence_trials
from visavis.tabular.notation import CSV, Notation
from visavis.tabular.writing import Cell

_SESSIONS_AT_ONCE = 5
Cells = tuple[Cell, ...]


@dataclass(frozen=True)
class SessionRows:
    """A row is the cells of the session, of a place in it, of a stimulus and of an answer."""

    session: Session
    cells: Cells
    places: Sequence[Cells]
    """A model's have gaps, where it gave no answer or gave it on another sequence."""
    stimuli: Sequence[Cells]
    answer_columns: Sequence[Cells]

    def trials(self) -> Iterator[list[Cell]]:
        for place, shown, *answer in zip(
            self.places, self.stimuli, *self.answer_columns, strict=True
        ):
            yield [*place, *shown, *answer]


class RowSpeller:
    """Spells sessions' rows. Most of a row repeats, so each part is spelled only once."""

    def __init__(self, notation: Notation) -> None:
        self._notation = notation
        self._part = cache(notation.cells)

    def __call__(self, rows: SessionRows) -> Iterator[str]:
        notation = self._notation
        own = [[notation.cells(rows.cells)] * len(rows.places)] if rows.cells else []
        trials = map(self._part, rows.places), map(self._part, rows.stimuli)
        answers = map(notation.column, rows.answer_columns)
        return map(notation.separator.join, zip(*own, *trials, *answers, strict=True))


def exported_sessions(lab: Lab, study: Study, *, simulated: bool) -> list[Session]:
    return [each for each in list_sessions(lab, study) if simulated or each.kind != "simulated"]


def session_rows(
    lab: Lab, study: Study, columns: Columns, *, simulated: bool
) -> Iterator[SessionRows]:
    """Reads a few sessions at a time, so that memory stays flat and saves are not held up.

    `columns` are those of the caller's header: a session that starts meanwhile may bring more.
    """
    chosen = exported_sessions(lab, study, simulated=simulated)
    about, replies = questionnaires_of(lab, study), replies_of(lab, study)
    versions = version_numbers(lab, study)
    places: dict[int, list[Cells]] = {}
    stimuli: dict[int, Cells] = {}
    for each in list_sequence_trials(lab, study):
        place = (each.sequence, each.phase, each.block, each.trial)
        places.setdefault(each.sequence_id, []).append(place)
        stimuli[each.stimulus_id] = tuple(columns.cells_of(each))
    subjects_places = cache(partial(_subjects_places, study))
    names = ["choice" if name == "response" else name for name in columns.answer]
    query = (
        select(*responses.primary_key, trials.c.stimulus_id, *map(answer_column, names))
        .select_from(answered_trials)
        .where(responses.c.session_id.in_(bindparam("ids", expanding=True)))
        .order_by(*responses.primary_key)
    )
    for start in range(0, len(chosen), _SESSIONS_AT_ONCE):
        some = chosen[start : start + _SESSIONS_AT_ONCE]
        lab.database.give_way()
        ids = [each.id for each in some]
        with lab.database.read() as connection, connection.execute(query, {"ids": ids}) as result:
            rows = result.cursor.fetchall()
        by_session = {key: list(own) for key, own in groupby(rows, itemgetter(0))}
        for session in some:
            lab.database.give_way()
            cells = (
                *(session.label, session.kind, session.status),
                int(is_included("subjects", session.kind, session.status)),
                session.exclusion_reason,
                *about.get(session.id, (None, None, None)),
                study.name,
                None if study.problem else study.task.kind,
                None if study.problem else len(study.task.choices) or None,
                study.definition.series or None,
                session.quality_flags or None,
                versions.get(session.id),
                *map(replies.get(session.id, {}).get, columns.questions),
            )
            own = list(zip(*by_session.get(session.id, []), strict=True))
            _, numbers, shown, *answers = own or [()] * len(query.selected_columns)
            own_places = places[session.sequence_id]
            if columns.search and session.kind != "model":
                own_places = subjects_places(session.sequence)
            answered = [own_places[trial - 1] for trial in numbers]
            yield SessionRows(session, cells, answered, [stimuli[each] for each in shown], answers)


def _subjects_places(study: Study, sequence: int) -> list[Cells]:
    """In an adaptive study, a subject's blocks are not the sequence's."""
    runs = [run for run in study.experiment.runs for _ in range(run.trials)]
    return [(sequence, run.phase, run.block, trial) for trial, run in enumerate(runs, 1)]


def csv_chunks(lab: Lab, study: Study, *, simulated: bool) -> Iterator[bytes]:
    columns, spell = columns_of(lab, study), RowSpeller(CSV)
    yield f"{CSV.cells(columns.all)}\r\n".encode()
    for each in session_rows(lab, study, columns, simulated=simulated):
        yield "\r\n".join([*spell(each), ""]).encode()
