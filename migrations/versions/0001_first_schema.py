"""First schema"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "admins",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("login_token", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_admins")),
        sa.UniqueConstraint("login_token", name=op.f("uq_admins_login_token")),
    )
    op.create_table(
        "installation",
        sa.Column("secret_key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("secret_key", name=op.f("pk_installation")),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("paradigm_version", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("built", sa.Boolean(), nullable=False),
        sa.Column("build_error", sa.Text(), nullable=True),
        sa.Column("withdrawals", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_studies")),
        sa.UniqueConstraint("name", name=op.f("uq_studies_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sequences",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_sequences_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sequences")),
        sa.UniqueConstraint("study_id", "number", name=op.f("uq_sequences_study_id_number")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("sequence_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("code_hash", sa.Text(), nullable=True),
        sa.Column("active_tab", sa.Text(), nullable=True),
        sa.Column("trials_stored", sa.Integer(), nullable=False),
        sa.Column("trials_planned", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("last_seen_at", sa.Double(), nullable=False),
        sa.Column("screened_out", sa.Boolean(), nullable=False),
        sa.Column("exclusion_reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["sequence_id"],
            ["sequences.id"],
            name=op.f("fk_sessions_sequence_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_sessions_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sessions")),
        sa.UniqueConstraint("code_hash", name=op.f("uq_sessions_code_hash")),
        sa.UniqueConstraint(
            "study_id", "kind", "number", name=op.f("uq_sessions_study_id_kind_number")
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_sessions_sequence_id"), "sessions", ["sequence_id"], unique=False)
    op.create_table(
        "stimuli",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sequence_id", sa.Integer(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("phase", sa.Text(), nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("conditions", sa.JSON(), nullable=False),
        sa.Column("geometry", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["sequence_id"],
            ["sequences.id"],
            name=op.f("fk_stimuli_sequence_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_stimuli")),
        sa.UniqueConstraint("sequence_id", "trial", name=op.f("uq_stimuli_sequence_id_trial")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "consents",
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("agreed_at", sa.Double(), nullable=False),
        sa.Column("browser", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("fk_consents_session_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", name=op.f("pk_consents")),
    )
    op.create_table(
        "fits",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Integer(), nullable=True),
        sa.Column("result", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("fk_fits_session_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_fits_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "key", name=op.f("pk_fits")),
    )
    op.create_index(op.f("ix_fits_session_id"), "fits", ["session_id"], unique=False)
    op.create_table(
        "images",
        sa.Column("stimulus_id", sa.Integer(), nullable=False),
        sa.Column("image", sa.LargeBinary(), nullable=False),
        sa.Column("mask", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["stimulus_id"], ["stimuli.id"], name=op.f("fk_images_stimulus_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("stimulus_id", name=op.f("pk_images")),
    )
    op.create_table(
        "questionnaires",
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("age", sa.Integer(), nullable=True),
        sa.Column("gender", sa.Text(), nullable=True),
        sa.Column("vision", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session_id"],
            ["sessions.id"],
            name=op.f("fk_questionnaires_session_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("session_id", name=op.f("pk_questionnaires")),
    )
    op.create_table(
        "recruits",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("recruitment_id", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Integer(), nullable=True),
        sa.Column("platform_session", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("fk_recruits_session_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_recruits_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "recruitment_id", name=op.f("pk_recruits")),
        sa.UniqueConstraint("session_id", name=op.f("uq_recruits_session_id")),
    )
    op.create_table(
        "responses",
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.SmallInteger(), nullable=False),
        sa.Column("x", sa.Double(), nullable=True),
        sa.Column("y", sa.Double(), nullable=True),
        sa.Column("choice", sa.Text(), nullable=True),
        sa.Column("rt_ms", sa.Double(), nullable=True),
        sa.Column("onset_source", sa.Text(), nullable=True),
        sa.Column("input", sa.Text(), nullable=True),
        sa.Column("showings", sa.Integer(), nullable=True),
        sa.Column("resumed", sa.SmallInteger(), nullable=True),
        sa.Column("gap_ms", sa.Double(), nullable=True),
        sa.Column("shown_ms", sa.Double(), nullable=True),
        sa.Column("frame_ms", sa.Double(), nullable=True),
        sa.Column("late_frames", sa.Integer(), nullable=True),
        sa.Column("hidden_ms", sa.Double(), nullable=True),
        sa.Column("gap_hidden_ms", sa.Double(), nullable=True),
        sa.Column("focus_losses", sa.Integer(), nullable=True),
        sa.Column("resizes", sa.Integer(), nullable=True),
        sa.Column("full_screen", sa.SmallInteger(), nullable=True),
        sa.Column("viewport_width", sa.Integer(), nullable=True),
        sa.Column("viewport_height", sa.Integer(), nullable=True),
        sa.Column("pixel_ratio", sa.Double(), nullable=True),
        sa.Column("image_px", sa.Integer(), nullable=True),
        sa.Column("shown_px", sa.Double(), nullable=True),
        sa.Column("px_per_deg", sa.Double(), nullable=True),
        sa.Column("distance_cm", sa.Double(), nullable=True),
        sa.Column("received_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session_id"],
            ["sessions.id"],
            name=op.f("fk_responses_session_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("session_id", "trial", name=op.f("pk_responses")),
        sqlite_with_rowid=False,
    )
