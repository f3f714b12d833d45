"""Folders, zips and tables as people make them; and one list of all that is wrong with them."""

import io
import unicodedata
from dataclasses import replace

import openpyxl
import pytest

from tests.support.materials import encoded, noise, pngs, study_file, table, write, zipped
from visavis.errors import Refused
from visavis.imports.sources import PAGE_LIMITS

TWO = table("image,answer", [("0.png", "a"), ("1.png", "b")])


def stimuli(experiment, number=1):
    return sorted((each for _, each in experiment.sequence(1, number)), key=lambda each: each.name)


def zip_of(tmp_path, files):
    return write(tmp_path, {"My Pets.zip": zipped(files)}) / "My Pets.zip"


def test_a_paradigm_and_a_table_are_a_whole_study(tmp_path, read):
    trials = table("image,answer,Set Size", [("0.png", "dog", 2), ("1.png", "cat", 0.5)])
    files = {f"sub/{name}": content for name, content in (pngs(2) | {"t.csv": trials}).items()}
    files["study.toml"] = b'paradigm = "images"\n[design]\ntable = "sub/t.csv"'
    experiment = read(write(tmp_path, files) / "study.toml")
    assert (experiment.task.kind, experiment.task.choices) == ("labels", ("cat", "dog"))
    assert (experiment.task.frames[-1].ms, experiment.trial_count) == (None, 2)
    assert [(each.name, each.answer, each.conditions) for each in stimuli(experiment)] == [
        ("0.png", "dog", {"Set Size": 2}),
        ("1.png", "cat", {"Set Size": 0.5}),
    ]
    assert (experiment.draw(stimuli(experiment)[1].geometry, "image") == noise(1)).all()
    assert stimuli(read(tmp_path / "sub/t.csv")) == stimuli(experiment)


@pytest.mark.parametrize("code_page", ["utf-8", "cp850"])
def test_zips_from_windows_and_macos_just_work(tmp_path, read, code_page):
    """Neither marks its names as UTF-8."""
    stored = unicodedata.normalize("NFD" if code_page == "utf-8" else "NFC", "Été").encode(
        code_page
    )
    stand_in = "#" * len(stored)
    trials = "image;answer\r\npics\\ÉTÉ.png;a\r\n./Pics/1.PNG;b\r\npics/e\u0301te\u0301.png;a\r\n"
    files = {
        f"pets\\Pics\\{stand_in}.png": encoded(noise(0)),
        "pets/Pics/1.png": encoded(noise(1)),
        "pets/Trials.CSV": trials.encode("utf-8-sig"),
        "pets/.DS_Store": b"",
        "pets/~$Trials.xlsx": b"",
        "__MACOSX/pets/._Trials.CSV": b"",
    }
    path = zip_of(tmp_path, files)
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), stored))
    names = [each.name for each in stimuli(read(path))]
    assert names == ["./Pics/1.PNG", "pics\\ÉTÉ.png", "pics\\ÉTÉ.png"]


def test_with_no_table_sub_folders_are_the_categories(tmp_path, read):
    images = dict(zip(["cat/a.png", "cat/more/b.png", "dog/a.png"], pngs(3).values(), strict=True))
    files = images | {"cat/Thumbs.db": b"", "cat/._a.png": b"", "notes.txt": b""}
    wrapped = zip_of(tmp_path, {f"x/y/{name}": content for name, content in files.items()})
    folder = write(tmp_path / "folder", files)
    (folder / "cat/circle").symlink_to(folder)
    for path in (wrapped, folder):
        shown = stimuli(read(path))
        assert [(each.name, each.answer) for each in shown] == [(name, name[:3]) for name in images]


def test_a_table_is_found_beside_other_files_and_folders(tmp_path, read):
    files = {f"study/{name}": content for name, content in (pngs(2) | {"t.csv": TWO}).items()}
    path = zip_of(tmp_path, files | {"README.txt": b"", "old/0.png": encoded(noise(0))})
    assert read(path).task.choices == ("a", "b")


def test_a_psychopy_sheet_works_by_naming_its_columns(tmp_path, read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["imageFile", "corrAns", "age"], ["0.png", "right", 20], ["1.png", "left", 60]):
        book.active.append(row)
    book.save(file)
    path = zip_of(tmp_path, pngs(2) | {"conditions.xlsx": file.getvalue()})
    with pytest.raises(Refused, match=r"no column named image.*imageFile"):
        read(path)
    experiment = read(path, columns={"image": "imageFile", "face_age": "age"})
    assert experiment.task.prompts[0].keys[0][0] == "ArrowLeft"
    assert experiment.task.choices == ("left", "right")
    assert stimuli(experiment)[0].conditions == {"face_age": 20}


def test_codes_stay_text_and_doubtful_numbers_are_refused(folder_of, read):
    rows = [("0.png", "a", "007", "NA"), ("1.png", "b", "12", 3)]
    shown = stimuli(read(folder_of(pngs(2), table("image,answer,code,n", rows))))
    assert [each.conditions for each in shown] == [
        {"code": "007", "n": None},
        {"code": "12", "n": 3},
    ]
    spaced = read(folder_of(pngs(2), b"image;answer;n\n0.png;a;1 250,5\n1.png;b;9"))
    assert stimuli(spaced)[0].conditions == {"n": 1250.5}
    with pytest.raises(Refused, match="Row 3: n '#DIV/0!' must be a plain number"):
        read(folder_of(pngs(2), b"image,answer,n\n0.png,a,1\n1.png,b,#DIV/0!"))
    with pytest.raises(Refused, match="decimals or thousands"):
        read(folder_of(pngs(2), b'image,answer,n\n0.png,a,"1,250"\n1.png,b,900'))


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("cirlce,0.5", "Row 18: answer 'cirlce' .* slip for 'circle'"),
        ("circle,O.5", "Row 18: contrast 'O.5' must be a plain number"),
        ("circle,0..5", "Row 18: contrast '0..5' must be a plain number"),
    ],
)
def test_a_slip_of_the_keys_makes_no_label_and_no_text_condition(folder_of, read, row, said):
    rows = ["image,answer,contrast", *["0.png,circle,0.5", "1.png,square,0.25"] * 8, f"0.png,{row}"]
    with pytest.raises(Refused, match=said):
        read(folder_of(pngs(2), "\n".join(rows).encode()))


def test_the_methods_name_the_conditions_in_the_order_of_their_values(folder_of, read):
    rows = [("0.png", "a", 0.3, "left", 1), ("1.png", "b", 0.12, "right", 1)]
    said = read(folder_of(pngs(2), table("image,answer,contrast,side,fixed", rows))).describe()
    assert "varied in contrast (0.12, 0.3) and side (left, right)." in said


def test_every_problem_is_listed_by_its_row(folder_of, read, tmp_path):
    rows = [
        ("0.png", "cat", 1, "test"),
        ("gone.png", "dog", 1, ""),
        ("bad.png", "bird", 1, "later"),
        ("../outside.png", "", 1, ""),
        (tmp_path / "outside.png", "cat", 1, ""),
        ("link.png", "cat", 1, ""),
        ("", "CAT", 1, ""),
    ]
    write(tmp_path, {"outside.png": encoded(noise(0))})
    files = pngs(1) | {"bad.png": encoded(noise(0))[:99]}
    path = folder_of(files, table("image,answer,RT ms,phase", rows), choices=["cat", "dog"])
    (path.parent / "link.png").symlink_to(tmp_path / "outside.png")
    with pytest.raises(Refused) as refusal:
        read(path)
    expected = [
        "trials.csv has 10 problems",
        "The condition RT ms is named like one of our columns",
        "Row 3: image gone.png is missing",
        "Row 4: image bad.png is damaged",
        "Row 4: answer 'bird' is not one of the choices: cat, dog",
        "Row 4: phase 'later'",
        "Row 5: image ../outside.png leads outside",
        "Row 5: answer is empty",
        f"Row 6: image {tmp_path}/outside.png is an absolute path",
        "Row 7: image link.png is a link that leads outside",
        "Row 8: image is empty",
    ]
    lines = str(refusal.value).splitlines()
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../0.png": b""}, "leads outside"),
        ({"study.toml": study_file(table="../trials.csv"), "x": b""}, "leads outside"),
        ({"study.toml": study_file()}, "its table, trials.csv, is missing"),
        ({"a.csv": TWO, "b.csv": TWO}, "Leave only the one"),
        (pngs(2) | {"t.csv": b"image,answer,image_ms\n0.png,a,50\n1.png,b,050"}, "Row 3: image_ms"),
        ({"a/t.csv": TWO, "b/t.csv": TWO}, "in a and in b"),
        ({"a/" * 50 + "0.png": b""}, "40 deep"),
        (pngs(2) | {"study.toml": study_file(table="")}, "its table is empty"),
        ({"notes.txt": b""}, "has no images"),
        (pngs(2), "one sub-folder for each category"),
        ({"trials.csv": TWO, "0.PNG": b"", "0.Png": b""}, "either of two files"),
        (pngs(2) | {"trials.csv": TWO, "study.toml": study_file(between="x")}, "no condition"),
        (pngs(2) | {"trials.csv": TWO, "study.toml": study_file(task="click")}, "target_x"),
        (pngs(2) | {"trials.csv": TWO, "study.toml": study_file(image_ms=-1)}, "0 or more"),
        (pngs(2) | {"trials.csv": b"image,answer,stimulus\n0.png,a,x\n1.png,b,x"}, "another image"),
    ],
)
def test_a_zip_that_is_no_study_says_why(tmp_path, read, files, cause):
    with pytest.raises(Refused, match=cause):
        read(zip_of(tmp_path, files))


@pytest.mark.parametrize("limit", [{"files": 2}, {"unpacked_bytes": 2000}, {"pixels": 700}])
def test_a_limit_is_met_before_any_image_is_decoded(tmp_path, read, monkeypatch, limit):
    monkeypatch.delattr("visavis.imports.cleaning.clean")
    path = zip_of(tmp_path, pngs(2) | {"trials.csv": TWO})
    with pytest.raises(Refused, match=r"which is the limit.*visavis study add"):
        read(path, limits=replace(PAGE_LIMITS, **limit))
