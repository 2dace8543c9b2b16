"""Jobs that make a dataset of an alias's logged decisions."""

import hashlib
import io
from datetime import UTC, datetime
from typing import Literal

import orjson
from pydantic import Field

from evorules.errors import InputError, LimitError
from evorules.progress import Step
from evorules.rules.rule_set import RuleSet
from evorules.tables.options import GivenType, ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.values.columns import CategorySpec, DateSpec
from evorules.warnings import DataWarning
from evorules_store import files
from evorules_store.decision_log import deployments, entries
from evorules_store.decision_log.outcomes import logging_alias
from evorules_store.queries import aliases, datasets, models
from evorules_store.settings import MB, variable
from evorules_store.states import Outcome
from evorules_store.tables import Document
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import JobRequest

_TIME_COLUMN = "decided_at"


class LogExtract(entries.Span):
    name: str | None = Field(default=None, max_length=200, description="What to call the dataset.")


class DatasetJob(LogExtract, JobRequest):
    """Makes a dataset of the logged records that have an outcome, with a column for it and one for the time."""

    result = "its dataset: GET /v1/datasets/{dataset_id}"
    kind: Literal["dataset"]
    alias: str = Field(description="An alias with a log.")

    @staticmethod
    def title(request: Document) -> str:
        return f"Making a dataset of the log of {request['alias']}"

    def check(self, context: JobContext) -> list[DataWarning]:
        with context.database.read() as session:
            logging_alias(session, self.alias)
        return []

    def run(self, context: JobContext) -> Outcome:
        from evorules.tables.reading import read_dataset

        with context.database.read() as session:
            rule_set = models.to_rule_set(models.get(session, logging_alias(session, self.alias).model_id))
            id_column = aliases.last_log_id(session, self.alias)
        content, keys, time_column = self._lines(context, rule_set.target)
        types = {name: kind for name, kind in _types(rule_set, id_column).items() if name in keys}
        filename, options = f"{self.alias}-log.jsonl", ReadOptions(types=types, encoding="utf-8")
        profile = _with_logged_time(read_dataset(content, filename, options, context.limits).profile, time_column)
        context.progress(Step(0.9))
        with files.new_file(context.database, datasets.new_id(), "application/jsonl", [content], len(content)) as file:
            sha256, name = hashlib.sha256(content).hexdigest(), self.name or f"The log of {self.alias}"
            return Outcome([], dataset=datasets.new_row(file, sha256, filename, name, options, profile))

    def _lines(self, context: JobContext, target: str) -> tuple[bytes, set[str], str]:
        """Returns the table as JSON Lines, the keys of its records, and the name of the column of times."""
        with context.database.read() as session:
            own = list(deployments.of_alias(session, self.alias))
        time_column = _TIME_COLUMN
        while True:
            lines, keys = io.BytesIO(), {target}
            for done, part in entries.with_outcomes(context.database, own, self):
                context.progress(Step(done / 2))
                for at, sent, label in part:
                    keys.update(record := orjson.loads(sent))
                    added = {target: label, time_column: datetime.fromtimestamp(int(at), UTC)}
                    lines.write(orjson.dumps(record | added, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z))
                if lines.tell() > (limit := context.settings.max_upload_bytes):
                    raise LimitError(
                        f"These decisions are past the limit of {limit / MB:,.0f} MB for a dataset"
                        f" ({variable('max_upload_bytes')}). Take a shorter time, or raise it."
                    )
            if not lines.tell():
                raise InputError("No logged decision in this time has an outcome. Load outcomes first.")
            if time_column not in keys:
                return lines.getvalue(), keys, time_column
            while time_column in keys:  # the records have a value of that name, which must not be lost
                time_column += "_"


def _types(rule_set: RuleSet, id_column: str) -> dict[str, GivenType]:
    """Returns the column types that the model fixes, since a few logged rows might be read as other types."""
    types: dict[str, GivenType] = {id_column: "identifier"}
    orders: dict[str | None, GivenType] = {"dmy": "date_dmy", "mdy": "date_mdy"}
    for spec in rule_set.columns:
        if isinstance(spec, CategorySpec):
            types[spec.name] = "category"
        elif isinstance(spec, DateSpec) and spec.order in orders:
            types[spec.name] = orders[spec.order]
    return types


def _with_logged_time(profile: Profile, name: str) -> Profile:
    """Returns the profile with the column of decision times left out of training.

    Calls do not send that column, so no rule may use it, not even through a feature such as its weekday.
    """
    columns = (
        each.model_copy(update={"left_out": "logged"}) if each.name == name else each for each in profile.columns
    )
    warnings = (each for each in profile.warnings if each.column != name)
    return profile.model_copy(update={"columns": tuple(columns), "warnings": tuple(warnings)})
