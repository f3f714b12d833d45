"""Any task and model, own images, jobs, versions of texts, members and history."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _keep_more_of_sessions()
    _free_stimuli_from_places()
    _name_pictures()
    _allow_any_task()
    _make_builds_jobs()
    _allow_any_model()
    _keep_texts_and_replies()
    _keep_materials()
    _know_the_people()


def _owner(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete="CASCADE")


def _key(table: str, *columns: str) -> sa.PrimaryKeyConstraint:
    return sa.PrimaryKeyConstraint(*columns, name=op.f(f"pk_{table}"))


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _keep_more_of_sessions() -> None:
    op.create_table(
        "withdrawn_codes",
        sa.Column("code_hash", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        _owner("withdrawn_codes", "study_id", "studies"),
        _key("withdrawn_codes", "code_hash"),
    )
    op.create_table(
        "set_aside",
        *_required(sa.Integer(), "session_id", "trial"),
        sa.Column("stamp_ms", sa.Double(), nullable=False),
        sa.Column("showings", sa.Integer(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        _owner("set_aside", "session_id", "sessions"),
        _key("set_aside", "session_id", "trial", "stamp_ms"),
    )
    op.add_column(
        "consents", sa.Column("software_version", sa.Text(), server_default="0.1.0", nullable=False)
    )
    op.add_column(
        "sessions", sa.Column("lacked_id", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    for name in ("model_name", "quality_flags", "broken_rules"):
        op.add_column("sessions", sa.Column(name, sa.Text()))
    op.execute("UPDATE sessions SET model_name = 'model' WHERE kind = 'model'")
    op.add_column(
        "studies", sa.Column("generation", sa.Integer(), server_default="1", nullable=False)
    )


def _free_stimuli_from_places() -> None:
    op.create_table(
        "sequence_trials",
        *_required(sa.Integer(), "sequence_id", "trial"),
        sa.Column("phase", sa.Text(), nullable=False),
        *_required(sa.Integer(), "block", "stimulus_id"),
        _owner("sequence_trials", "sequence_id", "sequences"),
        _owner("sequence_trials", "stimulus_id", "stimuli"),
        _key("sequence_trials", "sequence_id", "trial"),
    )
    op.create_index(op.f("ix_sequence_trials_stimulus_id"), "sequence_trials", ["stimulus_id"])
    op.execute(
        "INSERT INTO sequence_trials SELECT sequence_id, trial, phase, block, id FROM stimuli"
    )
    op.create_table(
        "trials",
        *_required(sa.Integer(), "session_id", "trial", "stimulus_id"),
        sa.Column("is_catch", sa.Boolean(), server_default=sa.false(), nullable=False),
        _owner("trials", "session_id", "sessions"),
        _key("trials", "session_id", "trial"),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO trials (session_id, trial, stimulus_id) "
        "SELECT sessions.id, trial, stimulus_id "
        "FROM sessions JOIN sequence_trials USING (sequence_id) ORDER BY 1, 2"
    )
    for column in (
        sa.Column("study_id", sa.Integer()),
        sa.Column("generation", sa.Integer(), server_default="1", nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("answer", sa.Text()),
        sa.Column("variant", sa.Integer(), server_default="1", nullable=False),
    ):
        op.add_column("stimuli", column)
    op.execute(
        "UPDATE stimuli SET (study_id, name) = ("
        "SELECT studies.id, studies.name || '-s' || sequences.number || '-' || "
        "CASE WHEN trial < 10 THEN '00' WHEN trial < 100 THEN '0' ELSE '' END || trial "
        "FROM sequences JOIN studies ON studies.id = sequences.study_id "
        "WHERE sequences.id = stimuli.sequence_id)"
    )
    with op.batch_alter_table("stimuli", table_kwargs={"sqlite_autoincrement": True}) as stimuli:
        stimuli.drop_constraint(op.f("uq_stimuli_sequence_id_trial"), type_="unique")
        stimuli.drop_constraint(op.f("fk_stimuli_sequence_id"), type_="foreignkey")
        for name in ("sequence_id", "trial", "phase", "block"):
            stimuli.drop_column(name)
        for name in ("study_id", "name"):
            stimuli.alter_column(name, nullable=False)
        stimuli.create_unique_constraint(
            op.f("uq_stimuli_study_id_generation_name_variant"),
            ["study_id", "generation", "name", "variant"],
        )
        stimuli.create_foreign_key(
            op.f("fk_stimuli_study_id"), "studies", ["study_id"], ["id"], ondelete="CASCADE"
        )


def _name_pictures() -> None:
    op.rename_table("images", "old_images")
    if op.get_bind().dialect.name == "postgresql":  # There an index's name is unique in the schema.
        op.drop_constraint(op.f("pk_images"), "old_images")
    op.create_table(
        "images",
        sa.Column("stimulus_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("png", sa.LargeBinary(), nullable=False),
        _owner("images", "stimulus_id", "stimuli"),
        _key("images", "stimulus_id", "name"),
    )
    for name in ("image", "mask"):
        op.execute(
            f"INSERT INTO images SELECT stimulus_id, '{name}', {name} FROM old_images "
            f"WHERE {name} IS NOT NULL"
        )
    op.drop_table("old_images")


def _allow_any_task() -> None:
    with op.batch_alter_table("responses", table_kwargs={"sqlite_with_rowid": False}) as responses:
        responses.alter_column("outcome", new_column_name="correct", nullable=True)
        responses.add_column(sa.Column("timed_out", sa.SmallInteger()))
        responses.add_column(sa.Column("confidence", sa.SmallInteger()))
        responses.add_column(sa.Column("durations_ms", sa.Text()))
    # No choice had a right answer: its outcome only repeated which one was given.
    op.execute("UPDATE responses SET correct = NULL WHERE choice IS NOT NULL")


def _make_builds_jobs() -> None:
    op.create_table(
        "jobs",
        *_required(sa.Integer(), "id", "study_id"),
        *_required(sa.Text(), "kind", "arguments"),
        sa.Column("share_done", sa.Double(), server_default="0", nullable=False),
        sa.Column("worker", sa.Text()),
        sa.Column("held_until", sa.Double(), server_default="0", nullable=False),
        sa.Column("deaths", sa.Integer(), server_default="0", nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("failed_at", sa.Double()),
        _owner("jobs", "study_id", "studies"),
        _key("jobs", "id"),
        sa.UniqueConstraint(
            "study_id", "kind", "arguments", name=op.f("uq_jobs_study_id_kind_arguments")
        ),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO jobs (study_id, kind, arguments, error) "
        "SELECT id, 'build', '{}', build_error FROM studies WHERE NOT built ORDER BY id"
    )
    op.drop_column("studies", "build_error")


def _allow_any_model() -> None:
    op.add_column("responses", sa.Column("probability", sa.Double()))
    op.create_table(
        "models",
        *_required(sa.Integer(), "id", "study_id", "generation"),
        *_required(sa.Text(), "name", "origin", "source", "fingerprint"),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.Column("failure", sa.Text()),
        _owner("models", "study_id", "studies"),
        _key("models", "id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_models_study_id"), "models", ["study_id"])
    op.execute(
        "INSERT INTO models (study_id, generation, name, origin, source, fingerprint, started_at, "
        "finished_at) SELECT study_id, 1, 'model', 'paradigm', '', '', min(started_at), "
        "max(last_seen_at) FROM sessions JOIN studies ON studies.id = study_id "
        "WHERE kind = 'model' AND built GROUP BY study_id ORDER BY study_id"
    )
    key = ("model_id", "sequence_id", "trial")
    op.create_table(
        "model_answers",
        *_required(sa.Integer(), *key, "stimulus_id"),
        sa.Column("correct", sa.SmallInteger()),
        sa.Column("x", sa.Double()),
        sa.Column("y", sa.Double()),
        sa.Column("choice", sa.Text()),
        sa.Column("probability", sa.Double()),
        _owner("model_answers", "model_id", "models"),
        _key("model_answers", *key),
        sqlite_with_rowid=False,
    )


def _keep_texts_and_replies() -> None:
    # Each definition is a JSON object, and gains a first field: its texts stay as they were shown.
    studies = sa.table("studies", sa.column("definition", sa.Text()))
    fields = sa.func.substr(studies.c.definition, 2)
    op.execute(studies.update().values(definition=sa.literal('{"text_format":"plain",') + fields))
    op.add_column("consents", sa.Column("wording_number", sa.Integer()))
    op.create_table(
        "wordings",
        *_required(sa.Integer(), "study_id", "number"),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        _owner("wordings", "study_id", "studies"),
        _key("wordings", "study_id", "number"),
    )
    op.create_table(
        "replies",
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("moment", sa.Text(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        _owner("replies", "session_id", "sessions"),
        _key("replies", "session_id", "moment"),
    )


def _keep_materials() -> None:
    op.add_column("studies", sa.Column("materials", sa.Text()))
    for table, column in (
        ("files", sa.Column("content", sa.LargeBinary(), nullable=False)),
        ("materials", sa.Column("held_until", sa.Double(), nullable=False)),
    ):
        op.create_table(
            table, sa.Column("hash", sa.Text(), nullable=False), column, _key(table, "hash")
        )
    op.create_table(
        "material_files",
        *_required(sa.Text(), "materials_hash", "file_hash"),
        sa.ForeignKeyConstraint(
            ["materials_hash"],
            ["materials.hash"],
            name=op.f("fk_material_files_materials_hash"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["file_hash"], ["files.hash"], name=op.f("fk_material_files_file_hash")
        ),
        _key("material_files", "materials_hash", "file_hash"),
    )
    op.create_index(op.f("ix_material_files_file_hash"), "material_files", ["file_hash"])


def _know_the_people() -> None:
    op.add_column(
        "admins",
        sa.Column("is_administrator", sa.Boolean(), server_default=sa.true(), nullable=False),
    )
    op.create_table(
        "members",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["account"], ["admins.name"], name=op.f("fk_members_account"), ondelete="CASCADE"
        ),
        _key("members", "study_id", "account"),
    )
    op.create_table(
        "history",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer()),
        sa.Column("study_name", sa.Text()),
        sa.Column("at", sa.Double(), nullable=False),
        *_required(sa.Text(), "actor", "via", "action", "what"),
        _key("history", "id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_history_study_id"), "history", ["study_id"])
    # Without this, a history that starts in mid-study would pass for a whole one.
    first_entries = sa.text(
        "INSERT INTO history (study_id, study_name, at, actor, via, action, what) "
        "SELECT id, name, :at, '', 'automatic', 'created', :what FROM studies ORDER BY id"
    )
    what = "this history, at the upgrade from 0.1. Nothing earlier was recorded"
    op.execute(first_entries.bindparams(at=time.time(), what=what))
