import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import func, select

from tests.support.labs import add_study, read_csv, stored_rows
from tests.support.programs import ROOT
from tests.support.subjects import Subject, report
from visavis.errors import Refused
from visavis.exports.trial_rows import csv_chunks
from visavis.jobs.building import build
from visavis.jobs.running import work_off
from visavis.opening import back_up, open_lab, restore
from visavis.sessions.records import hash_code
from visavis.settings import load_settings
from visavis.store.database import Database, sqlite_url
from visavis.store.image_cache import ImageCache
from visavis.store.schema import migrate
from visavis.store.tables import metadata
from visavis.studies.definition import from_preset
from visavis.studies.lifecycle import create_study, update_study
from visavis.studies.records import all_studies, find_study
from visavis.web.app import create_app

FORMATS = sorted((ROOT / "tests/data/formats").glob("*.db"))


def contents(lab):
    with lab.database.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


def test_the_migrations_build_the_declared_schema(lab):
    with lab.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_version_is_refused_untouched(lab):
    add_study(lab)
    with lab.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = contents(lab)
    with pytest.raises(Refused, match="newer version"):
        open_lab(lab.settings)
    assert contents(lab) == before


@pytest.mark.parametrize("backup", FORMATS, ids=lambda path: path.stem)
def test_every_stored_format_opens_whole(backup, tmp_path, database_url):
    settings = load_settings(tmp_path, database_url=database_url)
    restore(settings, backup) if database_url else shutil.copyfile(backup, tmp_path / "visavis.db")
    with (
        closing(open_lab(settings)) as lab,
        closing(sqlite3.connect(f"file:{backup}?immutable=1", uri=True)) as old,
    ):
        for (name,) in old.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            if name in metadata.tables:
                (count,) = old.execute(f"SELECT count(*) FROM {name}").fetchone()
                assert len(contents(lab)[name]) >= count
                assert count or name == "jobs"  # A fixture's work is all done.
        for study in all_studies(lab):
            then = read_csv(backup.with_name(f"{backup.stem}-{study.name}.csv").read_bytes())
            now = read_csv(b"".join(csv_chunks(lab, study, simulated=True)))
            assert [{name: row[name] for name in then[0]} for row in now] == then


@pytest.mark.parametrize("into", ["sqlite", "postgres"])
def test_a_backup_comes_back_whole_into_either_database(
    lab, client, admin, tmp_path, request, into
):
    add_study(lab)
    subject = Subject(client, query="?id=007").start().answer(3)
    back_up(lab, tmp_path / "lab.backup")
    url = request.getfixturevalue("postgres").new_database() if into == "postgres" else ""
    settings = load_settings(tmp_path / "restored", database_url=url)
    restore(settings, tmp_path / "lab.backup")
    with closing(open_lab(settings)) as restored:
        assert contents(restored) == contents(lab)
        subject.client = create_app(restored).test_client()
        subject.finish()
        Subject(subject.client).start().answer()
        add_study(restored, "another")
        assert len(stored_rows(restored)) == 7


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE responses SET session_id = -session_id WHERE trial = 1",
        "UPDATE trials SET session_id = -session_id",
        "DELETE FROM studies",
    ],
)
def test_a_backup_whose_rows_refer_to_nothing_is_not_restored(tmp_path, database_url, damage):
    backup = shutil.copyfile(FORMATS[0], tmp_path / "lab.backup")
    with closing(Database(sqlite_url(backup))) as database:
        migrate(database)
    with closing(sqlite3.connect(backup)) as database, database:
        database.execute(damage)
    settings = load_settings(tmp_path / "lab", database_url=database_url)
    with pytest.raises(Refused, match=r"(?i)nothing was: .*foreign key"):
        restore(settings, backup)
    restore(settings, FORMATS[0])
    with closing(open_lab(settings)) as lab, lab.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_backup_and_restore_never_overwrite(lab, tmp_path):
    back_up(lab, tmp_path / "lab.backup")
    add_study(lab)
    before = contents(lab)
    with pytest.raises(Refused, match="exists already"):
        back_up(lab, tmp_path / "lab.backup")
    with pytest.raises(Refused, match="never overwrites"):
        restore(lab.settings, tmp_path / "lab.backup")
    (tmp_path / "notes").write_text("These are notes, and not a database of any kind.")
    with pytest.raises(Refused, match="not a database"):
        restore(load_settings(tmp_path / "new"), tmp_path / "notes")
    assert contents(lab) == before


def test_a_build_goes_on_where_it_stopped_even_with_two_builders(lab):
    create_study(lab, from_preset("alignments-100"))
    study = find_study(lab, "alignments-100")
    next(build(lab, study))  # Part of a sequence.
    next(share for share in build(lab, study) if share > 0.3)  # The rest, and some pictures.
    assert 0 < len(contents(lab)["images"]) < 141
    with closing(open_lab(lab.settings)) as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda each: sum(build(each, study)), (lab, other)))
    assert (find_study(lab, study.name).built, len(contents(lab)["images"])) == (True, 141)
    assert len(stored_rows(lab, study.name, "model")) == 141


def test_a_build_stops_when_its_design_is_replaced(lab):
    create_study(lab, from_preset("alignments-100"))
    study = find_study(lab, "alignments-100")
    steps = build(lab, study)
    next(steps)
    update_study(lab, study, from_preset("alignments-600").model_copy(update={"name": study.name}))
    with pytest.raises(Refused, match="new design"):
        list(steps)
    work_off(lab, "clear")
    with lab.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(metadata.tables["stimuli"])) == 0
    assert not find_study(lab, study.name).built


def test_the_image_cache_keeps_to_its_limit():
    cache = ImageCache(limit_bytes=250)
    for key in "abc":
        cache.put(key, key.encode() * 100)
    assert [cache.get(key) for key in "abc"] == [None, b"b" * 100, b"c" * 100]


def test_a_session_of_the_first_format_goes_on_with_its_pictures_and_outbox(tmp_path, database_url):
    backup = shutil.copyfile(FORMATS[0], tmp_path / "lab.backup")
    subject = Subject(None, "alignments")
    with closing(sqlite3.connect(backup)) as old, old:
        (session_id, sequence_id) = old.execute(
            "SELECT id, sequence_id FROM sessions WHERE kind = 'human' ORDER BY id"
        ).fetchone()
        old.execute("DELETE FROM responses WHERE session_id = ? AND trial > 1", [session_id])
        old.execute(
            "UPDATE sessions SET trials_stored = 1, code_hash = ? WHERE id = ?",
            [hash_code(subject.code), session_id],
        )
        shown = old.execute(
            "SELECT image FROM images JOIN stimuli ON id = stimulus_id WHERE sequence_id = ? "
            "ORDER BY trial",
            [sequence_id],
        ).fetchall()
    settings = load_settings(tmp_path / "lab", database_url=database_url)
    restore(settings, backup)
    with closing(open_lab(settings)) as lab:
        subject.client = create_app(lab).test_client()
        assert subject.open().json["stored"] == 1
        trials = range(1, len(shown) + 1)
        assert [(subject.call(f"image/{at}/496").data,) for at in trials] == shown
        # `report` has only the fields that the first format's page sent.
        assert subject.send(*map(report, trials)).json["stored"] == len(shown)
        Subject(subject.client, "alignments").start().finish()
        add_study(lab)
