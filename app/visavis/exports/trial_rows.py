"""Every stored trial as a row."""

from collections.abc import Iterator, Mapping, Sequence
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
from visavis.studies.lifecycle import Study
from visavis.studies.stimuli import list_sequence_trials
from visavis.tabular.writing import Cell, csv_lines, guard

_SESSIONS_AT_ONCE = 5
Cells = Sequence[Cell]


@dataclass(frozen=True)
class SessionRows:
    """A row is the cells of the session, of a place in it, of a stimulus and of an answer."""

    session: Session
    cells: Cells
    places: Sequence[Cells]
    stimuli: Mapping[int, Cells]
    trial_numbers: Sequence[int]
    """From 1. A model's have gaps, where it gave no answer or gave it on another sequence."""
    stimulus_ids: Sequence[int]
    answers: Sequence[Cells]

    def trials(self) -> Iterator[list[Cell]]:
        rows = zip(self.trial_numbers, self.stimulus_ids, self.answers, strict=True)
        for trial, shown, answer in rows:
            yield [*self.places[trial - 1], *self.stimuli[shown], *answer]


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
        stimuli[each.stimulus_id] = columns.cells_of(each)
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
        with lab.database.read() as connection:
            rows = connection.execute(query, {"ids": [each.id for each in some]}).all()
        by_session = {key: list(own) for key, own in groupby(rows, itemgetter(0))}
        for session in some:
            lab.database.give_way()
            cells = [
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
            ]
            own = by_session.get(session.id, [])
            numbers, shown = [row[1] for row in own], [row[2] for row in own]
            answers, own_places = [row[3:] for row in own], places[session.sequence_id]
            if columns.search and session.kind != "model":
                own_places = subjects_places(session.sequence)
            yield SessionRows(session, cells, own_places, stimuli, numbers, shown, answers)


def _subjects_places(study: Study, sequence: int) -> list[Cells]:
    """In an adaptive study, a subject's blocks are not the sequence's."""
    runs = [run for run in study.experiment.runs for _ in range(run.trials)]
    return [(sequence, run.phase, run.block, trial) for trial, run in enumerate(runs, 1)]


def csv_chunks(lab: Lab, study: Study, *, simulated: bool) -> Iterator[bytes]:
    columns = columns_of(lab, study)
    yield csv_lines([map(guard, columns.all)])[0].encode()
    # Only an answer's choice is text, and guarding every cell would double the time.
    guards_answers = any(guard(choice) != choice for choice in columns.choices)
    # Most of a row repeats, so each part is formatted only once.
    places: dict[tuple[int, bool], list[str]] = {}
    stimuli: dict[int, str] = {}
    for each in session_rows(lab, study, columns, simulated=simulated):
        if (alike := (each.session.sequence_id, each.session.kind == "model")) not in places:
            places[alike] = list(map(_line_start, each.places))
        stimuli = stimuli or {key: _line_start(cells) for key, cells in each.stimuli.items()}
        own = _line_start(each.cells)
        ends = csv_lines(map(guard, row) if guards_answers else row for row in each.answers)
        starts = [places[alike][trial - 1] for trial in each.trial_numbers]
        parts = zip(starts, each.stimulus_ids, ends, strict=True)
        yield "".join([own + place + stimuli[shown] + end for place, shown, end in parts]).encode()


def _line_start(cells: Cells) -> str:
    """The cells as CSV, with a comma where the line would end."""
    return csv_lines([map(guard, cells)])[0].removesuffix("\r\n") + ","
