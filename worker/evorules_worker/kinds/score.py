"""Score jobs."""

from typing import Literal

from pydantic import Field

from evorules.errors import InputError
from evorules.scoring.checks import check_scoring, dataset_warnings
from evorules.scoring.findings import REFUSING
from evorules.scoring.lowering import lower
from evorules.scoring.outputs import Output, choose_outputs
from evorules.warnings import DataWarning
from evorules_store.queries import models
from evorules_store.states import Outcome
from evorules_store.tables import Alias, Document
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import DatasetRequest

_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}


class ScoreJob(DatasetRequest):
    """Gives the dataset's rows back as CSV, each with its prediction."""

    kind: Literal["score"]
    model: str = Field(description="A model's id, or an alias, which is resolved now.")
    format: Literal["csv", "jsonl"] = Field(default="csv", description="`jsonl` has only the answers, typed.")
    outputs: list[Output] | None = Field(
        default=None, max_length=20, description="The added columns. Default: all of a model with points or bands."
    )

    @staticmethod
    def title(request: Document) -> str:
        return "Scoring a file"

    def check(self, context: JobContext) -> list[DataWarning]:
        model = context.model(self.model)
        context.job.model_id, rule_set = model.id, models.to_rule_set(model)
        check_scoring(rule_set, context.profile)
        choose_outputs(lower(rule_set), self.outputs)
        with context.database.read() as session:
            is_logged = (alias := session.get(Alias, self.model)) is not None and alias.log is not None
        unlogged = f"The alias {self.model!r} logs its predict calls, but a scored file is not in its log."
        return [*dataset_warnings([rule_set], context.profile), *[DataWarning.of("not_logged", unlogged)] * is_logged]

    def run(self, context: JobContext) -> Outcome:
        from evorules.scoring.batches import Scoring

        assert context.job.model_id is not None  # a model cannot be deleted while a live job uses it
        scoring = Scoring(
            models.to_rule_set(context.model(context.job.model_id)),
            context.content(),
            context.dataset.filename,
            context.profile,
            context.options,
            context.limits,
            context.progress,
            self.outputs,
        )
        with context.new_file(_MEDIA_TYPES[self.format], scoring.chunks(self.format)) as file:
            if not scoring.summary.scored:
                causes = " ".join(each.fact for each in scoring.warnings if each.code in REFUSING)
                raise InputError(f"No row could be scored, of {scoring.summary.rows:,}. {causes}")
            return context.outcome(file, scoring.warnings, scoring.summary.model_dump())
