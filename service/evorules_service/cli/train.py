"""evorules train, and evorules wait"""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from evorules_service.cli.client.interrupts import held
from evorules_service.cli.client.jobs import stop, wait_for
from evorules_service.cli.client.uploads import dataset_from
from evorules_service.cli.deciding import Deciding, document
from evorules_service.cli.display.details import show_job, size_of
from evorules_service.cli.display.models import show_model
from evorules_service.cli.display.terminal import answer, note, say
from evorules_service.cli.exits import ServiceError, fail
from evorules_service.cli.options import (
    DEFAULT_PATIENCE,
    DEFAULT_URL,
    AsJson,
    File,
    Patience,
    Reading,
    Url,
    connect,
    grouped,
    panel,
)
from evorules_service.cli.starting import Starting

if TYPE_CHECKING:
    from evorules_service.cli.client.api import Client

_learning, _testing = panel("Learning"), panel("Testing")

_SCHEME_OPTIONS = {
    "cv": {"--folds"},
    "holdout": {"--test-share", "--repeats"},
    "time": {"--test-share", "--time-column"},
    "none": set(),
}


@dataclass(frozen=True)
class Learning:
    method: Annotated[str | None, _learning("NAME", "weighted (the default), entropy or covering.")] = None
    params: Annotated[
        list[str] | None,
        _learning("NAME=VALUE", "A parameter of the method, such as max_rules=5. May be repeated.", "--param", "-p"),
    ] = None
    max_size: Annotated[
        int | None, _learning("N", "Take the best rules of at most this many conditions, from the front.")
    ] = None
    seed: Annotated[int | None, _learning("N", "The same table and seed give the same rules.")] = None
    exclude: Annotated[list[str] | None, _learning("COLUMN", "Keep it out of the rules. May be repeated.")] = None
    include: Annotated[
        list[str] | None, _learning("COLUMN", "Use it although it would be left out. May be repeated.")
    ] = None
    features: Annotated[
        str | None, _learning("FEATURES", "Columns to work out: auto, none, or a JSON list or a .json file of one.")
    ] = None
    protected: Annotated[
        list[str] | None, _learning("COLUMN", "Keep it out of the rules, and measure fairness by it. May be repeated.")
    ] = None
    favourable: Annotated[str | None, _learning("LABEL", "For fairness: the answer that people want.")] = None
    positive: Annotated[str | None, _learning("LABEL", "The label of interest; else the rarer of two.")] = None
    weight: Annotated[str | None, _learning("COLUMN", "How many of the population each row stands for.")] = None
    count: Annotated[str | None, _learning("COLUMN", "How many rows each line is.")] = None

    def fields(self) -> dict[str, Any]:
        features = self.features if self.features in (None, "auto", "none") else document(self.features, "features")
        params = dict(map(_parameter, self.params or ())) | _given({"max_size": self.max_size})
        return _given(vars(self) | {"params": params, "features": features, "max_size": None})


@dataclass(frozen=True)
class Testing:
    evaluation: Annotated[
        Literal["cv", "holdout", "time", "none"] | None,
        _testing(
            "KIND",
            "cv, holdout, time or none. It follows from the next four, and is cv or as the start's without them.",
        ),
    ] = None
    folds: Annotated[int | None, _testing("N", "For cv; 5 by default.")] = None
    test_share: Annotated[float | None, _testing("SHARE", "For holdout and time; 0.2 by default.")] = None
    repeats: Annotated[int | None, _testing("N", "For holdout; 10 by default.")] = None
    time_column: Annotated[str | None, _testing("COLUMN", "For time: the latest rows by it are the test.")] = None
    group: Annotated[str | None, _testing("COLUMN", "Rows with one value in it are tested together.")] = None
    baselines: Annotated[bool, _testing(None, "Also measure standard learners.", "--baselines")] = False
    no_refit: Annotated[
        bool, _testing(None, "Store the very rules that a time test or one hold-out tried.", "--no-refit")
    ] = False

    def fields(self) -> dict[str, Any]:
        sizes = {"folds": self.folds, "test_share": self.test_share, "repeats": self.repeats}
        options = [f"--{name.replace('_', '-')}" for name in _given(sizes | {"time_column": self.time_column})]
        fitting = [kind for kind, known in _SCHEME_OPTIONS.items() if known.issuperset(options)]
        kind = self.evaluation or (fitting[0] if fitting else None)
        if kind not in fitting:
            named = [f"--evaluation {kind}", *options] if kind else options
            raise typer.BadParameter(f"{' and '.join(named)} do not go together.")
        if kind == "time" and self.time_column is None:
            raise typer.BadParameter("--evaluation time needs --time-column.")
        # Without any of its options no scheme is sent, so that a start's test by time can carry over.
        scheme = _given({"kind": kind, "column": self.time_column, **sizes}) if self.evaluation or options else None
        refit = False if self.no_refit else None
        return _given({"evaluation": scheme, "group": self.group, "baselines": self.baselines, "refit": refit})


@grouped
def train(
    file: File,
    target: Annotated[str, typer.Option("--target", "-t", metavar="COLUMN", help="The column of labels.")],
    learning: Learning,
    deciding: Deciding,
    starting: Starting,
    testing: Testing,
    reading: Reading,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Print the job's id, and leave it running.")] = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    patience: Patience = DEFAULT_PATIENCE,
) -> None:
    """Evolve rules from a table, and print them with their figures.

    Ctrl-C cancels the job. The table stays on the service, as a dataset.
    """
    request = {"target": target, **learning.fields(), **deciding.fields(), **testing.fields()}
    client, job = connect(url, patience), None
    request = starting.added_to(request, client)
    try:
        with ExitStack() as undo:
            dataset = dataset_from(client, file, reading, undo)
            with held():
                job = client.submit({"dataset_id": dataset["id"], **request})
                undo.pop_all()  # only a refused request takes its upload with it
        if no_wait:
            answer(job, as_json, lambda job: say(job["id"]))
            return
        if not as_json:
            note(f"Training on {dataset['name']} ({size_of(dataset)}) as {job['id']}.")
        _report(client, job, as_json)
    except KeyboardInterrupt:
        if job is not None:
            stop(client, job["id"])
        raise


def wait(
    job: Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    patience: Patience = DEFAULT_PATIENCE,
) -> None:
    """Wait for a job, and print the model that it trained.

    Ctrl-C leaves the job running.
    """
    client = connect(url, patience)
    _report(client, client.get("jobs", job), as_json)


def _report(client: "Client", job: Any, as_json: bool) -> None:
    try:
        job = wait_for(client, job)
        if job["kind"] == "train" and job["model_id"] is not None:
            answer(client.get("models", job["model_id"]), as_json, show_model)
        else:
            answer(job, as_json, show_job)
    except ServiceError as error:
        if error.status == 404:
            raise
        fail(f"{error} The job is not lost: take it up with `evorules wait {job['id']}`.")


def _parameter(text: str) -> tuple[str, Any]:
    """The value is JSON, or else text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE, such as max_rules=5.", param_hint="--param")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError) as error:
        if value.startswith(("{", "[")):
            raise typer.BadParameter(f"the value of {name} is not JSON: {error}.", param_hint="--param") from None
        return name, value


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    """The rest are left to the service, which has the defaults."""
    return {name: value for name, value in fields.items() if value is not None}
