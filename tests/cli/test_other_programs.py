"""Made-up files in the layouts that other experiment programs save."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from visavis.cli import main

# Each holds three trials of one subject, with two right and a mean time of 0.8 s.
PSYCHOPY = """\ufeffimage,corrAns,practice.thisN,trials.thisN,warm.corr,key_resp.keys,\
key_resp.corr,key_resp.rt,participant,
,,,,,,,,007,
a.png,left,0,,0,,,,007,
a.png,left,,0,,left,1,0.7,007,
b.png,right,,1,,None,0,,007,
c.png,right,,2,,right,1,0.9,007,
"""
JSPSYCH = """"rt","stimulus","response","trial_type","task","key","correct"
"3000","<p>Press a key,
please.</p>"," ","html-keyboard-response","","",""
"500","a.png","f","image-keyboard-response","warm-up","j","false"
"null","+","null","html-keyboard-response","fixation","f",""
"700","a.png","f","image-keyboard-response","response","f","true"
"null","b.png","null","image-keyboard-response","response","j","false"
"900","c.png","j","image-keyboard-response","response","j","true"
"""
GORILLA = """Event Index,Participant Private ID,Zone Type,Reaction Time,Response,Correct,\
Timed Out,ANSWER,picture,correct
1,508,,,,0,,,,
2,508,fixation,499,,0,,cat,a.png,x
3,508,response_button,700,cat,1,,cat,a.png,x
4,508,response_button,3000,,0,1,dog,b.png,x
5,508,response_keyboard,900,dog,1,,dog,c.png,x
END OF FILE
"""
OPENSESAME = """\
"acc","correct","correct_response","practice","response","response_time","subject_nr"
"undefined","undefined","undefined","no","space","4000","1"
"0","0","p","yes","q","2400.0","1"
"100","1","p","no","p","700.0","1"
"50","0","q","no","None","2000.0","1"
"67","1","q","no","q","900.0","1"
"""
E_PRIME = "\r".join(
    line.replace(",", "\t")
    for line in (
        "STRING,INTEGER,STRING,STRING,STRING,STRING",
        "EXPNAME,SUBJECT,VARIABLE,VARIABLE,VARIABLE,VARIABLE",
        "ExperimentName,Subject,Procedure[Block],Picture,Probe.ACC,Probe.RT",
        "Cue,1,Rest,NULL,NULL,NULL",
        "Cue,1,Warm,a.bmp,0,2400",
        *("Cue,1,Test,a.bmp,1,700", "Cue,1,Test,b.bmp,0,0", "Cue,1,Test,c.bmp,1,900"),
    )
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(arguments, files, encoding="utf-8"):
    """The JSON with the messages as `said`; or the error."""
    for name, text in files.items():
        Path(name).write_text(text, encoding, newline="")
    result = CliRunner().invoke(main, ["analyze", "--json", *files, *shlex.split(arguments)])
    if result.exit_code:
        assert isinstance(result.exception, SystemExit), result.exception
        return result.stderr
    return json.loads(result.stdout) | {"said": result.stderr}


def columns(*pairs):
    return " ".join(f"--column '{each}'" for each in pairs)


@pytest.mark.parametrize(
    ("text", "encoding", "arguments", "left_out"),
    [
        (
            PSYCHOPY,
            "utf-8",
            columns("subject=participant", "stimulus=image", "correct=key_resp.corr")
            + f" {columns('response=key_resp.keys', 'answer=corrAns', 'rt_s=key_resp.rt')}",
            "2 rows are left out, with no outcome.",
        ),
        (
            JSPSYCH,
            "utf-8",
            f"{columns('subject=@file', 'answer=key', 'rt_ms=rt')} --keep task=response",
            "3 rows are left out: 2 with no outcome, 1 where task is not response.",
        ),
        (
            GORILLA,
            "utf-8",
            columns("subject=Participant Private ID", "correct=Correct", "rt_ms=Reaction Time")
            + " --keep 'zone type=Response_Button' --keep 'Zone Type=response_keyboard'",
            "3 rows are left out: 1 with no outcome, 2 where zone type is not Response_Button or",
        ),
        (
            OPENSESAME,
            "utf-8",
            columns("subject=subject_nr", "answer=correct_response", "rt_ms=response_time")
            + " --drop practice=yes",
            "2 rows are left out: 1 with no outcome, 1 where practice is yes.",
        ),
        (
            E_PRIME,
            "utf-16",
            f"{columns('correct=Probe.ACC', 'rt_ms=Probe.RT')} --drop 'Procedure[Block]=Warm'",
            "2 rows are left out: 1 with no outcome, 1 where Procedure[Block] is Warm.",
        ),
    ],
    ids=["PsychoPy", "jsPsych", "Gorilla", "OpenSesame", "E-Prime"],
)
def test_a_file_is_read_as_it_was_saved(text, encoding, arguments, left_out):
    found = analyze(arguments, {"p1.csv": text}, encoding)
    (own,) = found["observers"]
    assert (own["trials"], own["rate"], own["mean_rt_s"]) == pytest.approx((3, 2 / 3, 0.8))
    assert left_out in found["included"]


def test_a_fixation_that_is_scored_as_wrong_is_not_taken_for_a_miss():
    named = columns("subject=Participant Private ID", "correct=Correct", "rt_ms=Reaction Time")
    refusal = analyze(named, {"p.csv": GORILLA})
    assert "1 row has a time but no response, and would count as wrong" in refusal
    assert "line 3" in refusal
    assert analyze(f"{named} --column response=", {"p.csv": GORILLA})["observers"][0]["trials"] == 5


def test_a_repeated_right_answer_makes_no_miss_of_a_fixation():
    found = analyze(
        f"{columns('subject=@file', 'answer=key')} --drop task=warm-up", {"p.csv": JSPSYCH}
    )
    assert found["observers"][0]["trials"] == 3


def test_rows_that_are_no_trials_are_counted_and_unused_columns_named():
    text = "subject,stimulus,correct,rt,practice\nP1,,,,\nP1,a,1,812,no\nP1,b,,,no\nEND OF FILE,,,,"
    found = analyze("", {"t.csv": text})
    assert found["included"] == "t.csv: 1 subject. 3 rows are left out, with no outcome."
    assert found["unused_columns"] == ["rt", "practice"]
    assert "These columns are not used: rt, practice." in found["said"]
    assert analyze("--column rt_ms=rt --keep practice=no", {"t.csv": text})["unused_columns"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no column named subject. Its columns are: who, acc, time, block. Say which is"),
        ("--column subject=who", "no column named correct"),
        ("--column subject=who --column correct=ac", "no column named ac."),
        ("--column subject", "must be OURS=THEIRS"),
        ("--column subject=who --column Subject=acc", "given twice"),
        ("--column subject=", "is needed"),
        ("--column rt=time", "No analysis takes a column named rt"),
        ("{} --column rt_ms=time", "seems to be in seconds"),
        ("{} --drop block=practise", "No row has block 'practise'. Its values are: practice, 1."),
        ("{} --keep block=1 --drop block=1.0", "has no trials. 2 rows are left out"),
        ("{} --guess 50", "Chance must be a rate"),
        ("{} --guess half", "must be a rate"),
        ("{} --log", "needs a column to plot against"),
        ("{} --x block --family weibull", "block has text"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    text = "who;acc;time;block\nP1;1;0,812;practice\nP1;0;1,02;1\n"
    arguments = arguments.format(columns("subject=who", "correct=acc"))
    assert cause in " ".join(analyze(arguments, {"t.csv": text}).split())


def test_files_of_one_subject_each_need_no_subject_and_no_stimulus():
    files = {
        f"{name}.csv": f"level,correct\n1,0\n2,{at % 2}\n2,1\n" for at, name in enumerate("abc")
    }
    found = analyze(
        "--column subject=@file --x level", files | {"gave-up.csv": "level,correct\n1,\n"}
    )
    assert [row["subject"] for row in found["observers"]] == ["a", "b", "c"]
    assert [row["mean"] for row in found["curves"]] == pytest.approx([0, 4 / 6])
    assert (found["agreement"], found["consistency"]) == ([], [])
    assert "gave-up.csv has no trials" in found["said"]


def test_sessions_are_studies_unless_they_are_joined():
    files = {"mon.csv": "subject,correct,note\na,1,x\n", "tue.csv": "subject,correct\na,0\n"}
    assert len(analyze("", files)["observers"]) == 2
    (own,) = analyze("--one-study", files)["observers"]
    assert (own["trials"], own["rate"]) == (2, 0.5)
    by_day = analyze(
        "--one-study --column day=@file --x day --drop day=mon",
        files | {"wed.csv": files["mon.csv"]},
    )
    assert [(row["x"], row["mean"]) for row in by_day["curves"]] == [("tue", 0), ("wed", 1)]


def test_a_picture_may_come_at_several_levels_and_one_shared_name_is_no_paradigm():
    rows = [f"{who},a.png,{n},{int(n > 1)}" for who in "ab" for n in (1, 2, 3)]
    found = analyze("--x n", {"t.csv": "\n".join(["subject,stimulus,n,correct", *rows])})
    assert [row["mean"] for row in found["curves"]] == [0, 1, 1]
    assert (found["agreement"][0]["n"], found["agreement"][0]["kappa"]) == (3, 1)
    assert "Detection" not in CliRunner().invoke(main, ["analyze", "t.csv"]).output


def test_a_column_gives_each_trials_chance():
    text = "subject,chance,correct\na,0.5,1\na,0.25,0\n"
    assert analyze("", {"t.csv": text})["summary"][-1]["rate"] == 0.375
    assert analyze("--guess 1/5", {"t.csv": text})["summary"][-1]["rate"] == 0.2


def test_the_same_html_on_every_trial_is_no_stimulus_to_pair_observers_by():
    def saved(stimulus):
        return "stimulus,correct\n" + "".join(f"{stimulus},{at % 2}\n" for at in range(30))

    same = analyze("--column subject=@file", dict.fromkeys(["a.csv", "b.csv"], saved("<canvas>")))
    assert same["agreement"] == [] and "cannot be compared trial by trial" in same["said"]
    named = analyze("--column subject=@file", dict.fromkeys(["a.csv", "b.csv"], saved("a.png")))
    assert named["agreement"][0]["n"] == 30


def test_a_table_with_only_pilots_needs_no_option():
    pilot = "subject,observer_kind,correct\npilot001,pilot,1\nmodel,model,0\n"
    assert analyze("", {"t.csv": pilot})["included"] == "t.csv: 1 pilot."
    with_subject = analyze("", {"t.csv": pilot + "S001,human,1\n"})
    assert with_subject["included"] == "t.csv: 1 subject (left out: 1 pilot)."
