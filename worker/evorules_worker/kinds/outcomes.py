"""Jobs that load a file of outcomes into an alias's log."""

from typing import Literal

from pydantic import BaseModel, Field

from evorules.errors import InputError
from evorules.progress import stage
from evorules.tables.labels import listed
from evorules.tables.profile.schema import no_such_column
from evorules.warnings import DataWarning
from evorules_store.decision_log.outcomes import logging_alias, record_outcomes
from evorules_store.queries import aliases, models
from evorules_store.states import Outcome
from evorules_store.tables import Document
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import DatasetRequest


class OutcomeColumns(BaseModel):
    id_column: str | None = Field(default=None, description="Default: the column named as the log's `id`, or `id`.")
    label_column: str | None = Field(default=None, description="Default: the one named as the target, or `label`.")


class OutcomesJob(OutcomeColumns, DatasetRequest):
    """Gives each id's latest logged decision the label in the dataset. A cancelled job leaves those it has given."""

    result = "its `summary`"
    kind: Literal["outcomes"]
    alias: str = Field(description="An alias with a log.")

    @staticmethod
    def title(request: Document) -> str:
        return f"Loading outcomes for {request['alias']}"

    def check(self, context: JobContext) -> list[DataWarning]:
        self._columns(context)
        return []

    def run(self, context: JobContext) -> Outcome:
        id_column, label_column = self._columns(context)
        table = context.table()
        ids = [(cell or "").strip() for cell in table.cells[id_column].to_list()]
        column = table.labels(label_column)
        labels = [column.spec.values[code] if code >= 0 else "" for code in column.codes.tolist()]
        del table
        matching = record_outcomes(context.database, self.alias, ids, labels, stage(context.progress, 0.05, 1))
        return Outcome(context.job.warnings, summary=matching.model_dump())

    def _columns(self, context: JobContext) -> tuple[str, str]:
        with context.database.read() as session:
            target = models.get(session, logging_alias(session, self.alias).model_id).summary["target"]
            usual_id = aliases.last_log_id(session, self.alias)
        names = [column.name for column in context.profile.columns]
        id_column = _column("id_column", self.id_column, (usual_id, "id"), names)
        return id_column, _column("label_column", self.label_column, (target, "label"), names)


def _column(field: str, given: str | None, usual: tuple[str, str], names: list[str]) -> str:
    if given is not None and given not in names:
        raise InputError(no_such_column(given, names).fact, field=field)
    alike = (name for wanted in usual for name in (wanted, *names) if name in names and name.lower() == wanted.lower())
    if (found := given or next(alike, None)) is None:
        wanted = " or ".join(map(repr, dict.fromkeys(usual)))
        raise InputError(f"The table has no column {wanted}. Name one of {listed(names)}.", field=field)
    return found
