"""What is sent and shown of a model."""

from typing import Annotated, Any, Self

from pydantic import Field, SkipValidation, ValidationInfo, field_validator, model_validator

from evorules.decisions.deriving import Derivation, lifts
from evorules.decisions.request import Asked, ModelName
from evorules.evaluation.report import Evaluation, Fairness
from evorules.exports.formats import Dialect, Format
from evorules.rules.card.counts import StepCount, step_counts
from evorules.rules.card.table import Card
from evorules.rules.definition import Coverage, Policy
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import risks
from evorules.scoring.outputs import Output
from evorules.training.changes import Changes
from evorules.training.front import FrontEntry
from evorules.warnings import DataWarning
from evorules_service.http.shapes import Shown, Strict, Time
from evorules_store import references, specs, tables


class ModelImport(Strict):
    """Give `rule_set`; or `text`, with a `parent_id` or a `dataset_id` for its columns and labels."""

    # Typed for /docs alone. It stays JSON until its size has been checked.
    rule_set: Annotated[RuleSet | None, SkipValidation] = None
    text: str | None = Field(default=None, description="A model's `text`, or some lines of rules.")
    parent_id: str | None = Field(default=None, description="The model that this one is an edit of.")
    dataset_id: str | None = Field(default=None, description="For `text`: a dataset with the columns that it names.")
    target: str | None = Field(default=None, description="For `text`, if neither it nor its labels tell the target.")
    name: ModelName | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.rule_set is None) == (self.text is None):
            raise ValueError("give the rules as 'rule_set' or as 'text', and not as both")
        if self.text is None and (self.dataset_id or self.target):
            raise ValueError("'dataset_id' and 'target' are for 'text': a 'rule_set' has its own columns and target")
        if self.text is not None and not (self.parent_id or self.dataset_id):
            raise ValueError("'text' needs a 'parent_id' or a 'dataset_id', for its columns and labels")
        return self


class DeriveRequest(Derivation):
    """A field that is left out is kept, and null removes it."""

    name: ModelName | None = None


class ExportRequest(Strict):
    format: Format = "text"
    dialect: Dialect = Field(default="postgresql", description="For `sql`.")
    table: str = Field(default="records", description="For `sql`: the table that the query reads.")
    outputs: list[Output] | None = Field(
        default=None, description="For `sql` and `pmml`. Default: all of a model with points or bands, else the label."
    )

    @field_validator("dialect", "table")
    @classmethod
    def _only_for_sql(cls, value: str, info: ValidationInfo) -> str:
        # The defaults pass, since /docs sends them with every format.
        if info.data.get("format", "sql") != "sql" and value != cls.model_fields[str(info.field_name)].default:
            raise ValueError("this is for SQL alone: add format=sql, or leave it out")
        return value


class _Identity(Shown):
    id: str
    name: str | None
    job_id: str | None = Field(description="The job that trained it. Null if it was imported or derived.")
    dataset_id: str | None = Field(description="What it was trained on. Null once that is deleted.")
    parent_id: str | None
    created_at: Time


class ModelSummary(_Identity):
    target: str
    policy: Policy
    rules: int = Field(description="How many rules it has.")
    method: str | None
    accuracy: float | None = Field(description="The mean on test rows, if it was evaluated.")

    @classmethod
    def of(cls, row: tables.Model) -> Self:
        return cls(**dict(_Identity.model_validate(row)), **row.summary)


class Model(_Identity):
    """Only a model with its parent's rules and weights has figures without having been trained."""

    rule_set: dict[str, Any] = Field(description="The whole model, as POST /v1/models takes it.")
    text: str = Field(description="The rules in words. POST /v1/models reads them back.")
    card: Card | None = Field(default=None, description="With weights and two labels: a table for each column.")
    by_step: dict[str, list[StepCount]] = Field(
        default={}, description="By the id of a rule with steps, the training rows that pass none, one, and so on."
    )
    coverage: dict[str, Coverage] | None = Field(description="By rule id, counted on the training rows.")
    lift: dict[str, float] = Field(default={}, description="By rule id, its precision in training over chance.")
    risks: dict[int, float] = Field(default={}, description="For a checklist, the probability at each total.")
    decision: Asked | None = Field(default=None, description="The cut-off and the scale, as they were asked for.")
    evaluation: Evaluation | None
    fairness: Fairness | None = Field(default=None, description="That of `evaluation`, for the protected columns.")
    front: list[FrontEntry] = Field(default=[], description="The best rule set at each of several sizes.")
    changes: Changes | None = Field(description="Against the rules that its training started from.")
    history: list[dict[str, int | float | None]] = Field(description="Each generation of the final fit.")
    warnings: list[DataWarning] = Field(description="Those of its dataset and its job too.")
    request: dict[str, Any] | None = Field(description="That of the job that trained the rules.")
    dataset_hash: str | None = Field(description="The SHA-256 of the uploaded file.")
    engine_version: str

    @classmethod
    def of(cls, row: tables.Model) -> Self:
        rule_set = references.counted_rule_set(row)
        worked_out = {
            "rule_set": rule_set.to_dict(),
            "text": str(rule_set),
            "card": rule_set.card,
            "by_step": step_counts(rule_set, rule_set.counts),
            "lift": lifts(rule_set, references.of_training(row)),
            "risks": risks(rule_set),
            "decision": specs.decision_of(row, rule_set),
        }
        model = cls.model_validate(row)
        return model.model_copy(update={**worked_out, "fairness": model.evaluation and model.evaluation.fairness})
