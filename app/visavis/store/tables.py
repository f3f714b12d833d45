"""The schema. Times are Unix seconds. A change here needs a migration."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    false,
    true,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _owned_by(table: str) -> ForeignKey:
    return ForeignKey(f"{table}.id", ondelete="CASCADE")


installation = Table(
    "installation",
    metadata,
    # One row. Replicas share the key through it.
    Column("secret_key", Text, primary_key=True),
)

admins = Table(
    "admins",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
    # What a login cookie holds. Replacing it ends every login to the account.
    Column("login_token", Text, nullable=False, unique=True),
    Column("is_administrator", Boolean, nullable=False, server_default=true()),
)

# These two outlive their study, so that its members can still read who deleted it.
members = Table(
    "members",
    metadata,
    Column("study_id", Integer, primary_key=True),
    Column("account", Text, ForeignKey("admins.name", ondelete="CASCADE"), primary_key=True),
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    # None for what concerns the whole lab.
    Column("study_id", Integer, index=True),
    Column("study_name", Text),
    Column("at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("what", Text, nullable=False),
    sqlite_autoincrement=True,
)

# Ids are never reused (sqlite_autoincrement), so caches may be keyed by them.
studies = Table(
    "studies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("definition", Text, nullable=False),
    Column("paradigm_version", Integer, nullable=False),
    Column("seed", Text, nullable=False),
    Column("status", Text, nullable=False),
    # Counts the designs that the study has had.
    Column("generation", Integer, nullable=False, server_default="1"),
    Column("built", Boolean, nullable=False),
    Column("withdrawals", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    # The hash of its own table and images, if it has any.
    Column("materials", Text),
    sqlite_autoincrement=True,
)

# Studies' own tables and images. Copies of a study share them, so they belong to none.
files = Table(
    "files",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

materials = Table(
    "materials",
    metadata,
    Column("hash", Text, primary_key=True),
    # While an import is storing them, they are kept although no study has them.
    Column("held_until", Double, nullable=False),
)

material_files = Table(
    "material_files",
    metadata,
    Column(
        "materials_hash", Text, ForeignKey("materials.hash", ondelete="CASCADE"), primary_key=True
    ),
    Column("file_hash", Text, ForeignKey("files.hash"), primary_key=True, index=True),
)

sequences = Table(
    "sequences",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", Integer, _owned_by("studies"), nullable=False),
    Column("number", Integer, nullable=False),
    UniqueConstraint("study_id", "number"),
    sqlite_autoincrement=True,
)

stimuli = Table(
    "stimuli",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", Integer, _owned_by("studies"), nullable=False),
    # The study's, when this was made. Those of earlier ones are in no sequence, and soon deleted.
    Column("generation", Integer, nullable=False, server_default="1"),
    Column("name", Text, nullable=False),
    Column("variant", Integer, nullable=False, server_default="1"),
    Column("answer", Text),
    Column("conditions", JSON, nullable=False),
    Column("geometry", JSON, nullable=False),
    UniqueConstraint("study_id", "generation", "name", "variant"),
    sqlite_autoincrement=True,
)

# A stimulus's pictures at their native size, under the task's names for them.
images = Table(
    "images",
    metadata,
    Column("stimulus_id", Integer, _owned_by("stimuli"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("png", LargeBinary, nullable=False),
)

# A sequence in its own order. A procedure makes each session's trials from it.
sequence_trials = Table(
    "sequence_trials",
    metadata,
    Column("sequence_id", Integer, _owned_by("sequences"), primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("phase", Text, nullable=False),
    Column("block", Integer, nullable=False),
    Column("stimulus_id", Integer, _owned_by("stimuli"), nullable=False, index=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", Integer, _owned_by("studies"), nullable=False),
    Column("sequence_id", Integer, _owned_by("sequences"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("model_name", Text),
    Column("code_hash", Text, unique=True),
    Column("active_tab", Text),
    Column("trials_stored", Integer, nullable=False),
    Column("trials_planned", Integer, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("last_seen_at", Double, nullable=False),
    Column("screened_out", Boolean, nullable=False),
    Column("exclusion_reason", Text),
    # Both are set as it finishes. The rules stay when their exclusion is undone.
    Column("quality_flags", Text),
    Column("broken_rules", Text),
    # A pilot whose Prolific or SONA link had no ID.
    Column("lacked_id", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("study_id", "kind", "number"),
    sqlite_autoincrement=True,
)

# Apart from `sessions`, whose rows are rewritten with every answer and so are kept small.
consents = Table(
    "consents",
    metadata,
    Column("session_id", Integer, _owned_by("sessions"), primary_key=True),
    Column("text", Text, nullable=False),
    Column("agreed_at", Double, nullable=False),
    Column("browser", Text, nullable=False),
    # Format 0001 was written by one version alone.
    Column("software_version", Text, nullable=False, server_default="0.1.0"),
    # Of the study's `wordings`. Format 0001 kept only the text above.
    Column("wording_number", Integer),
)

# Each version of a study's texts and questions that a session has started with.
wordings = Table(
    "wordings",
    metadata,
    Column("study_id", Integer, _owned_by("studies"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("content", JSON, nullable=False),
)

# Answers to the experimenter's own questions, by name: those before the trials, and those after.
replies = Table(
    "replies",
    metadata,
    Column("session_id", Integer, _owned_by("sessions"), primary_key=True),
    Column("moment", Text, primary_key=True),
    Column("answers", JSON, nullable=False),
)

questionnaires = Table(
    "questionnaires",
    metadata,
    Column("session_id", Integer, _owned_by("sessions"), primary_key=True),
    Column("age", Integer),
    Column("gender", Text),
    Column("vision", Text),
)

# What each session is to be shown, and in which order.
trials = Table(
    "trials",
    metadata,
    Column("session_id", Integer, _owned_by("sessions"), primary_key=True),
    Column("trial", Integer, primary_key=True),
    # No foreign key, whose index would be as large as the table: sessions go with their stimuli.
    Column("stimulus_id", Integer, nullable=False),
    # An easy trial that an adaptive procedure slipped in.
    Column("is_catch", Boolean, nullable=False, server_default=false()),
    sqlite_with_rowid=False,
)

responses = Table(
    "responses",
    metadata,
    Column("session_id", Integer, _owned_by("sessions"), primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("correct", SmallInteger),
    Column("x", Double),
    Column("y", Double),
    Column("choice", Text),
    Column("rt_ms", Double),
    Column("onset_source", Text),
    Column("input", Text),
    Column("showings", Integer),
    Column("resumed", SmallInteger),
    Column("gap_ms", Double),
    Column("shown_ms", Double),
    Column("frame_ms", Double),
    Column("late_frames", Integer),
    Column("hidden_ms", Double),
    Column("gap_hidden_ms", Double),
    Column("focus_losses", Integer),
    Column("resizes", Integer),
    Column("full_screen", SmallInteger),
    Column("viewport_width", Integer),
    Column("viewport_height", Integer),
    Column("pixel_ratio", Double),
    Column("image_px", Integer),
    Column("shown_px", Double),
    Column("px_per_deg", Double),
    Column("distance_cm", Double),
    Column("received_at", Double),
    Column("timed_out", SmallInteger),
    Column("confidence", SmallInteger),
    Column("durations_ms", Text),
    # What a model gave the right answer, or the first choice where none is right.
    Column("probability", Double),
    sqlite_with_rowid=False,
)

answered_trials = responses.join(
    trials, (trials.c.session_id == responses.c.session_id) & (trials.c.trial == responses.c.trial)
)

# A study's models. A name may have two rows: a finished one, and the run that will replace it.
models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", Integer, _owned_by("studies"), nullable=False, index=True),
    # The study's, when the model took it. A new design takes the sessions, and leaves this row.
    Column("generation", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("source", Text, nullable=False),
    # Only a run with the same one may go on with an unfinished model.
    Column("fingerprint", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("failure", Text),
    sqlite_autoincrement=True,
)

# An unfinished model's answers. They become sessions all at once, so no result sees only a part.
model_answers = Table(
    "model_answers",
    metadata,
    Column("model_id", Integer, _owned_by("models"), primary_key=True),
    # No foreign keys: a new design makes these rows void, and they go with their model.
    Column("sequence_id", Integer, primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("stimulus_id", Integer, nullable=False),
    Column("correct", SmallInteger),
    Column("x", Double),
    Column("y", Double),
    Column("choice", Text),
    Column("probability", Double),
    sqlite_with_rowid=False,
)

# Answers from a browser that had lost its session to another. They mark a trial as seen before.
set_aside = Table(
    "set_aside",
    metadata,
    Column("session_id", Integer, _owned_by("sessions"), primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("stamp_ms", Double, primary_key=True),
    Column("showings", Integer, nullable=False),
    Column("report", JSON, nullable=False),
)

# All that is left of a withdrawn session, so that asking twice gets the same reply.
withdrawn_codes = Table(
    "withdrawn_codes",
    metadata,
    Column("code_hash", Text, primary_key=True),
    Column("study_id", Integer, _owned_by("studies"), nullable=False),
)

# The only place where a recruitment ID is kept. A single-use link waits here without a session.
recruits = Table(
    "recruits",
    metadata,
    Column("study_id", Integer, _owned_by("studies"), primary_key=True),
    Column("recruitment_id", Text, primary_key=True),
    Column("session_id", Integer, _owned_by("sessions"), unique=True),
    Column("platform_session", Text),
    Column("created_at", Double, nullable=False),
)

# Heavy work that is not finished: see `job_queue`.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", Integer, _owned_by("studies"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("share_done", Double, nullable=False, server_default="0"),
    Column("worker", Text),
    Column("held_until", Double, nullable=False, server_default="0"),
    Column("deaths", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Column("failed_at", Double),
    UniqueConstraint("study_id", "kind", "arguments"),
    sqlite_autoincrement=True,
)

# Fitted priors: derived, slow to compute, and safe to delete. No session means the pooled fit.
fits = Table(
    "fits",
    metadata,
    Column("study_id", Integer, _owned_by("studies"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("session_id", Integer, _owned_by("sessions"), index=True),
    Column("result", Text, nullable=False),
)
