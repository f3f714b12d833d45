"""A study's own questions, from its file to its exports."""

import csv
import json

import openpyxl
import pytest
from sqlalchemy import select

from tests.support.labs import add_study, form_of, stored_rows
from tests.support.materials import add, pngs, study_file, table, write
from tests.support.questions import QUESTIONS
from tests.support.subjects import Subject
from visavis.errors import Refused
from visavis.exports.columns import OWN_COLUMNS, columns_of
from visavis.exports.formats import export
from visavis.sessions.withdrawal import withdraw_by_code
from visavis.store.tables import replies
from visavis.studies import questions
from visavis.studies.definition import Definition, from_toml
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study
from visavis.validation import check

BEFORE = {"when": "before", "answers": {"hand": 1, "sleep": 7.5}}
AFTER = {"when": "after", "answers": {"effort": None, "remarks": '=A1, "x"\n李'}}
TEXT = {"name": "a", "text": "A?", "kind": "text"}


def asking(lab, asked=QUESTIONS):
    design = {"training_runs": [], "blocks": 1}
    return add_study(lab, paradigm="discs", design=design, questions=asked)


def change(lab, **fields):
    study = find_study(lab, "small")
    update_study(lab, study, check(Definition, dict(study.definition) | fields))
    return find_study(lab, "small")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ([TEXT, TEXT], "2 are named a"),
        ([TEXT, TEXT | {"name": "My age"}], "number 2: name: needs a letter"),
        ([TEXT | {"kind": "choice"}], "two or more options"),
        ([TEXT | {"kind": "choice", "options": ["x", "x "]}], "options that all differ"),
        ([TEXT | {"kind": "scale", "max": 100}], "2 to 11 points"),
        ([TEXT | {"kind": "scale", "min": 0.5}], "whole numbers"),
        ([TEXT | {"kind": "number", "min": 3, "max": 1}], "max must be more than min"),
        ([TEXT | {"kind": "number", "min": "1,5"}], "number 1: min: must be a number"),
        ([TEXT | {"min": 1}], "a text question has no min"),
        ([TEXT | {"name": f"a{at}"} for at in range(11)], "at most 10 can be"),
        (TEXT, r"\[\[questions\]\]"),
    ],
)
def test_a_faulty_question_is_refused_with_its_cause(asked, cause):
    with pytest.raises(Refused, match=cause):
        check(Definition, {"name": "a", "title": "A", "paradigm": "light", "questions": asked})


def test_no_column_can_clash(lab, tmp_path):
    assert not [name for name in OWN_COLUMNS if name.startswith(questions.COLUMN_PREFIX)]
    files = {
        "trials.csv": table("image,answer,q_a", [("0.png", "x", 1), ("1.png", "y", 2)]),
        "study.toml": study_file() + b'[[questions]]\nname = "a"\ntext = "A?"\nkind = "text"',
    }
    with pytest.raises(Refused, match="q_a, which is a condition"):
        add(lab, write(tmp_path / "own", pngs(2) | files))


def test_answers_are_checked_kept_once_exported_and_withdrawn(lab, client, discs, tmp_path):
    study = asking(lab)
    assert from_toml(study.to_toml().encode(), "file") == study.definition
    subject = Subject(client).start()
    for wrong in ({"hand": None}, {"hand": 2}, {"hand": "left"}, {"sleep": 25}, {"other": 1}):
        body = BEFORE | {"answers": BEFORE["answers"] | wrong}
        assert subject.call("replies", body).status_code == 422
    assert subject.call("replies", AFTER).status_code == 409
    subject.call("replies", BEFORE)
    assert subject.call("replies", BEFORE | {"answers": {"hand": 0, "sleep": 1}}).status_code == 200
    assert subject.open().json["questions_due"] == ["after"]
    subject.finish(choice="yes").call("replies", AFTER)

    for name in ("xlsx", "bids"):
        export(lab, study, name, tmp_path / name, simulated=False)
    names, remarks = [f"q_{each['name']}" for each in QUESTIONS], AFTER["answers"]["remarks"]
    assert [stored_rows(lab)[0][name] for name in names] == ["'=1+1", "7.5", "", "'" + remarks]
    with (tmp_path / "xlsx").open("rb") as file:
        header, first, *_ = openpyxl.load_workbook(file)["trials"].rows
    cells = [cell for name, cell in zip(header, first, strict=True) if name.value in names]
    assert [cell.value for cell in cells] == ["=1+1", 7.5, None, remarks]
    assert "f" not in [cell.data_type for cell in cells]
    with (tmp_path / "bids/participants.tsv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file, delimiter="\t"))["q_sleep"] == "7.5"

    withdraw_by_code(lab, study, subject.code)
    with lab.database.read() as connection:
        assert connection.execute(select(replies)).all() == []


def test_a_session_keeps_its_questions_and_a_removed_one_its_column(lab, client, discs):
    asking(lab)
    early = Subject(client).start()
    study = change(lab, questions=[QUESTIONS[0] | {"options": ["right", "both"]}])
    late = Subject(client).start()
    assert early.call("replies", BEFORE).status_code == 200
    assert late.call("replies", BEFORE | {"answers": {"hand": 1}}).status_code == 200
    early.finish(choice="yes")
    late.finish(choice="yes")
    found = {(row["texts_version"], row["q_hand"], row["q_sleep"]) for row in stored_rows(lab)}
    assert found == {("1", "'=1+1", "7.5"), ("2", "both", "")}
    meaning = columns_of(lab, study).all["q_hand"]
    assert ("texts_version 1" in meaning, "One of: right | both" in meaning) == (True, True)


def test_the_longest_answers_fit_one_request(lab, client, discs):
    names = [f"a{at:039d}" for at in range(questions.MAX_QUESTIONS)]
    texts = names[: questions.MAX_TEXT_QUESTIONS]
    asking(lab, [TEXT | {"name": n, "kind": "text" if n in texts else "number"} for n in names])
    answers = dict.fromkeys(names, -1.2345678901234567e-6)
    answers |= dict.fromkeys(texts, "李" * questions.MAX_ANSWER_LENGTH)
    body = json.dumps(BEFORE | {"answers": answers}, ensure_ascii=False, separators=(",", ":"))
    assert Subject(client).start().call("replies", body.encode()).status_code == 200


def test_the_form_keeps_the_questions(lab, admin, discs):
    study = asking(lab)
    admin.submit("/admin/studies/small/settings", form_of(study.definition, title="New"))
    saved = find_study(lab, "small").definition
    assert (saved.title, saved.questions) == ("New", study.definition.questions)
