"""Second schema"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "withdrawn_codes",
        sa.Column("code_hash", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"],
            ["studies.id"],
            name=op.f("fk_withdrawn_codes_study_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("code_hash", name=op.f("pk_withdrawn_codes")),
    )
    op.create_table(
        "set_aside",
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("rt_ms", sa.Double(), nullable=False),
        sa.Column("showings", sa.Integer(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"],
            ["sessions.id"],
            name=op.f("fk_set_aside_session_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("session_id", "trial", "rt_ms", name=op.f("pk_set_aside")),
    )
    op.add_column(
        "consents", sa.Column("software_version", sa.Text(), server_default="0.1.0", nullable=False)
    )
    op.add_column(
        "sessions", sa.Column("lacked_id", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
