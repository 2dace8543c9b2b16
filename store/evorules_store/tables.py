"""The schema. Times are seconds since 1970 on the database's clock. Only migrations create or change it."""

import secrets
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    CheckConstraint,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from evorules_store.clock import now

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Kind = Literal["train", "score", "evaluate", "outcomes", "dataset"]
KeyScope = Literal["predict", "train", "admin"]
LIVE: tuple[Status, ...] = ("queued", "running")
MODEL_PREFIX = "mdl_"

Document = dict[str, Any]
Documents = list[dict[str, Any]]
Stamp = Annotated[float, mapped_column(Double, default=now())]
# SQLite counts up only a column that is declared INTEGER.
_LARGE_INTEGER = BigInteger().with_variant(Integer, "sqlite")
Serial = Annotated[int, mapped_column(_LARGE_INTEGER, primary_key=True)]


def id_maker(prefix: str) -> Callable[[], str]:
    return lambda: prefix + secrets.token_hex(8)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    # PostgreSQL's json, unlike jsonb, keeps the order of keys and the spelling of numbers.
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        Status: Text,
        Kind: Text,
        KeyScope: Text,
        Document: JSON(none_as_null=True),
        Documents: JSON,
    }
    __mapper_args__: ClassVar[dict[str, Any]] = {"eager_defaults": True}  # type: ignore[misc]


class File(Base):
    """An upload or a job's result. Nobody sees it until a dataset or a job points to it."""

    __tablename__ = "files"

    id: Mapped[str] = mapped_column(primary_key=True, default=id_maker("file_"))
    # The dataset whose rows it holds, and with which it goes. No foreign key: an upload precedes its dataset.
    dataset_id: Mapped[str] = mapped_column(index=True)
    media_type: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    chunks: Mapped[int] = mapped_column(default=0)
    written_at: Mapped[Stamp]


class Chunk(Base):
    __tablename__ = "chunks"

    file_id: Mapped[str] = mapped_column(ForeignKey("files.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Dataset(Base):
    """The uploaded bytes, how to read them, and what reading them showed."""

    __tablename__ = "datasets"
    __table_args__ = (Index(None, "created_at", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    filename: Mapped[str]
    file_id: Mapped[str] = mapped_column(ForeignKey("files.id"), unique=True)
    size: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]
    rows: Mapped[int] = mapped_column(BigInteger)
    options: Mapped[Document]
    """Those that the upload gave."""
    guesses: Mapped[Document] = mapped_column(server_default="{}")
    """The options that were guessed then. Jobs read by both and by the profile, and guess nothing again."""
    profile: Mapped[Document]
    created_at: Mapped[Stamp]

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column["name"] for column in self.profile.get("columns", ()))


def _summary(insert: Any) -> Document:
    row = insert.get_current_parameters()
    rule_set, request, evaluation = row["rule_set"], row["request"], row["evaluation"]
    # A list has no room for the caveat that an accuracy leaves out an override, which can move it by any amount.
    is_true = evaluation and not any("override" in caveat for caveat in evaluation.get("leaves_out", ()))
    return {
        "target": rule_set["target"],
        "policy": rule_set["policy"],
        "rules": len(rule_set["rules"]),
        "method": request and request.get("method"),
        "accuracy": evaluation["accuracy"]["mean"] if is_true else None,
    }


class Model(Base):
    """A rule set, and how it was made. An imported one has no job, request or figures."""

    __tablename__ = "models"
    __table_args__ = (Index(None, "created_at", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=id_maker(MODEL_PREFIX))
    name: Mapped[str | None]
    # What lists show, so that they load no rule set. It is worked out as the row is inserted.
    summary: Mapped[Document] = mapped_column(nullable=True, default=_summary)
    rule_set: Mapped[Document]
    text: Mapped[str]
    coverage: Mapped[Document | None]
    evaluation: Mapped[Document | None]
    reference: Mapped[Document | None]
    given_reference: Mapped[Document | None]
    """The counts of a dataset that an evaluate job gave it. Nothing else of a model changes once it is stored."""
    references_given: Mapped[int] = mapped_column(default=0, server_default="0")
    """How often that was done, by which a service knows that its bins are out of date."""
    # Only a new decision needs the evidence, which is large.
    evidence: Mapped[Document | None] = mapped_column(deferred=True)
    spec: Mapped[Document] = mapped_column(nullable=True)
    """How it was trained, and the decision that it was asked to have. `request` only records what its job asked."""
    front: Mapped[Documents] = mapped_column(nullable=True, default=list)
    changes: Mapped[Document | None]
    history: Mapped[Documents] = mapped_column(default=list)
    warnings: Mapped[Documents]
    request: Mapped[Document | None]
    # Unique, so that no job has two models. No foreign key, since jobs already point here.
    job_id: Mapped[str | None] = mapped_column(unique=True)
    dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id", ondelete="SET NULL"), index=True)
    dataset_hash: Mapped[str | None]
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("models.id", ondelete="SET NULL"), index=True)
    engine_version: Mapped[str]
    created_at: Mapped[Stamp]


class Job(Base):
    """Only `evorules_store.states` changes `status`."""

    __tablename__ = "jobs"
    __table_args__ = (
        CheckConstraint("kind IN ('train', 'score', 'evaluate', 'outcomes', 'dataset')", name="kind"),
        CheckConstraint("status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')", name="status"),
        CheckConstraint("progress BETWEEN 0 AND 1", name="progress"),
        CheckConstraint("crashes BETWEEN 0 AND attempt", name="crashes"),
        CheckConstraint("(status = 'running') = (lease_until IS NOT NULL)", name="running_has_lease"),
        CheckConstraint("(status = 'failed') = (error IS NOT NULL)", name="failed_has_error"),
        CheckConstraint("(status IN ('queued', 'running')) = (finished_at IS NULL)", name="ended_has_time"),
        CheckConstraint(
            "finished_at IS NOT NULL OR dataset_id IS NOT NULL OR kind = 'dataset'", name="live_has_dataset"
        ),
        CheckConstraint("status = 'succeeded' OR result_id IS NULL", name="result_needs_success"),
        UniqueConstraint("submitted_by", "idempotency_key"),
        Index(None, "created_at", "id"),
        Index(None, "status", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=id_maker("job_"))
    kind: Mapped[Kind]
    request: Mapped[Document]
    # The id of the API key, or "". Each caller has idempotency keys of its own.
    submitted_by: Mapped[str] = mapped_column(default="")
    idempotency_key: Mapped[str | None]
    # The dataset that it works on, or that a `dataset` job made.
    dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id", ondelete="SET NULL"), index=True)
    # The model that a training job made, or that another kind uses.
    model_id: Mapped[str | None] = mapped_column(ForeignKey("models.id", ondelete="SET NULL"), index=True)
    against_id: Mapped[str | None] = mapped_column(ForeignKey("models.id", ondelete="SET NULL"), index=True)
    result_id: Mapped[str | None] = mapped_column(ForeignKey("files.id", ondelete="SET NULL"), index=True)

    status: Mapped[Status] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    warnings: Mapped[Documents] = mapped_column(default=list)
    summary: Mapped[Document | None]

    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_until: Mapped[float | None]
    # While it is queued: when its message counts as lost, and how long the next one will be given.
    resend_at: Mapped[Stamp]
    resend_after: Mapped[float] = mapped_column(default=0.0)

    created_at: Mapped[Stamp]
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]


class DeletedJobs(Base):
    """A tally of them, so that the counters in /metrics never fall."""

    __tablename__ = "deleted_jobs"

    kind: Mapped[Kind] = mapped_column(primary_key=True)
    status: Mapped[Status] = mapped_column(primary_key=True)
    jobs: Mapped[int] = mapped_column(BigInteger)
    crashes: Mapped[int] = mapped_column(BigInteger)


class Event(Base):
    """A step of a running job."""

    __tablename__ = "events"
    __table_args__ = (Index(None, "job_id", "id"),)

    id: Mapped[Serial]
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    data: Mapped[Document]


class Alias(Base):
    __tablename__ = "aliases"
    __table_args__ = (CheckConstraint(f"substr(name, 1, 4) <> '{MODEL_PREFIX}'", name="name_is_no_id"),)

    name: Mapped[str] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"), index=True)
    challenger_id: Mapped[str | None] = mapped_column(ForeignKey("models.id"), index=True)
    log_id: Mapped[str | None]
    """The key of a record that holds its id, while decisions are logged."""
    log_days: Mapped[int | None]
    """How long entries are kept. It stays when the log ends, as they do."""
    created_at: Mapped[Stamp]

    @property
    def log(self) -> Document | None:
        return None if self.log_id is None else {"id": self.log_id, "days": self.log_days}


class AliasChange(Base):
    """An entry in an alias's history. A rollback marks the latest `set` as undone, and adds an entry of its own."""

    __tablename__ = "alias_changes"
    __table_args__ = (
        CheckConstraint("action IN ('set', 'rollback', 'amend', 'delete')", name="action"),
        Index(None, "alias", "id"),
    )

    id: Mapped[Serial]
    # No foreign keys: the history outlives the alias, the models and the keys that it names.
    alias: Mapped[str]
    action: Mapped[str]
    model_id: Mapped[str]
    challenger_id: Mapped[str | None]
    log: Mapped[Document | None]
    note: Mapped[str | None]
    changed_by: Mapped[str | None]
    undone: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Stamp]


class Deployment(Base):
    """An alias with one model and one challenger, which logged decisions name together.

    Its keys keep those three from deletion, so that the large table of entries needs no index for that.
    """

    __tablename__ = "deployments"
    # Services remember these ids, so one that was deleted must never come to mean another.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    alias: Mapped[str] = mapped_column(ForeignKey("aliases.name"), index=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"), index=True)
    challenger_id: Mapped[str | None] = mapped_column(ForeignKey("models.id"), index=True)


class LogEntry(Base):
    """One logged decision, which never changes. The record and the answers are JSON."""

    __tablename__ = "log_entries"
    __table_args__ = (Index(None, "deployment_id", "at", "number"), {"sqlite_autoincrement": True})

    number: Mapped[Serial]
    at: Mapped[Stamp]
    id_hash: Mapped[int] = mapped_column(BigInteger, index=True)
    """It is indexed in place of the id, so that no index holds anything of a record."""
    deployment_id: Mapped[int] = mapped_column(ForeignKey("deployments.id"))
    record_id: Mapped[str]
    key_id: Mapped[str | None]
    record: Mapped[str]
    prediction: Mapped[str]
    challenger_prediction: Mapped[str | None]


class LogOutcome(Base):
    """A decision's true label. It has a row of its own, as changing an entry would write all of that again."""

    __tablename__ = "log_outcomes"

    entry: Mapped[int] = mapped_column(
        _LARGE_INTEGER, ForeignKey("log_entries.number", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    label: Mapped[str]


class MonthOfOutcomes(Base):
    """The counts of those of a month's decisions that have an outcome. They change with the outcomes, in one commit."""

    __tablename__ = "months_of_outcomes"

    deployment_id: Mapped[int] = mapped_column(ForeignKey("deployments.id", ondelete="CASCADE"), primary_key=True)
    start: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    counts: Mapped[str]


class CallCounts(Base):
    """The predict calls of an hour or a day, added up. No record is in it."""

    __tablename__ = "call_counts"

    model_id: Mapped[str] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), primary_key=True)
    alias: Mapped[str] = mapped_column(primary_key=True)
    start: Mapped[int] = mapped_column(BigInteger, primary_key=True, index=True)
    """On the clock of the service that answered, since calls go on while the database is down."""
    seconds: Mapped[int] = mapped_column(primary_key=True)
    calls: Mapped[Document]
    writes: Mapped[int] = mapped_column(default=0, server_default="0")
    """How often it was added to, by which a reader knows that it has not changed."""


class CountWriter(Base):
    """The last batch of counts that a service process has added."""

    __tablename__ = "count_writers"

    id: Mapped[str] = mapped_column(primary_key=True)
    batch: Mapped[int] = mapped_column(BigInteger)
    seen_at: Mapped[Stamp]


class ApiKey(Base):
    """Only the key's hash is kept. A revoked key's row stays, since a service with no rows here asks for no key."""

    __tablename__ = "api_keys"
    __table_args__ = (CheckConstraint("scope IN ('predict', 'train', 'admin')", name="scope"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=id_maker("key_"))
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    scope: Mapped[KeyScope]
    created_at: Mapped[Stamp]
    revoked_at: Mapped[float | None]


class SignIn(Base):
    """A signed-in browser. Only a hash of its cookie is kept."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    # No foreign key: EVORULES_API_KEY has no row.
    key_id: Mapped[str] = mapped_column(index=True)
    expires_at: Mapped[float]


class Worker(Base):
    """A worker's heartbeat."""

    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    concurrency: Mapped[int]
    started_at: Mapped[Stamp]
    seen_at: Mapped[Stamp]


class Message(Base):
    """Celery's queue, where no broker is set."""

    __tablename__ = "messages"

    id: Mapped[Serial]
    queue: Mapped[str | None]
    payload: Mapped[Document]
