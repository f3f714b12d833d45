"""Made-up next migrations, on the first released format."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.programs import ROOT
from visavis.errors import Refused
from visavis.opening import open_lab
from visavis.settings import load_settings
from visavis.store import schema

REBUILD = """
    with op.batch_alter_table("sessions", recreate="always") as batch:
        batch.add_column(sa.Column("extra", sa.Text()))
"""


@pytest.fixture
def upgrade_with(tmp_path, monkeypatch):
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    head = max((migrations / "versions").glob("*.py")).name[:4]
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    shutil.copyfile(ROOT / "tests/data/formats/0001.db", tmp_path / "visavis.db")

    def upgrade(body):
        (migrations / "versions/next.py").write_text(
            f"import sqlalchemy as sa\nfrom alembic import op\nrevision = 'next'\n"
            f"down_revision = '{head}'\ndef upgrade():\n    {body.strip()}\n"
        )
        open_lab(load_settings(tmp_path)).close()

    return upgrade


def state(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT version_num, (SELECT count(*) FROM responses) FROM alembic_version"
        return database.execute(query).fetchone()


def test_rebuilding_a_table_keeps_what_refers_to_it(upgrade_with, tmp_path):
    upgrade_with(REBUILD)
    assert state(tmp_path / "visavis.db") == ("next", 24)
    assert not (tmp_path / "visavis.db.before-upgrade").exists()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("DELETE FROM responses WHERE trial = 1", "responses would go from 24 rows to 18"),
        ("DROP TABLE consents", "consents would go from 2 rows to 0"),
        ("UPDATE sessions SET id = id + 100", "rows of responses would refer to nothing"),
    ],
)
def test_a_migration_that_loses_anything_is_not_committed(upgrade_with, tmp_path, statement, cause):
    with pytest.raises(Refused, match=cause):
        upgrade_with(f"op.execute({statement!r})")
    files = ("visavis.db", "visavis.db.before-upgrade")
    assert [state(tmp_path / name) for name in files] == [("0001", 24)] * 2
