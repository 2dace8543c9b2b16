"""The main job from end to end, as a client of a service that lives only for the tour."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from rich.console import Console
from rich.progress import Progress

from evorules_service.cli.exits import fail

_COLUMNS = ("island", "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex", "year")
_NEW_BIRDS = (
    ("Torgersen", 38.4, 18.9, 187, 3650, "female", 2009),
    ("Dream", 50.3, 19.1, 198, 3850, "male", 2009),
    ("Biscoe", 47.9, 14.7, 217, 5150, None, 2009),
)
_PATIENCE_SECONDS = 600


def take_tour() -> None:
    with _service() as url, httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        print(f"Started the service on {url}.")
        table = files(__package__).joinpath("penguins.csv").read_bytes()
        dataset = _answer(client.post("/v1/datasets", files={"file": ("penguins.csv", table)}))
        print(f"Uploaded penguins.csv: {dataset['rows']} rows, {len(dataset['columns'])} columns.")

        job = _answer(client.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "species"}))
        print("A worker is evolving rules for species. The first run also compiles, for a minute at most.", flush=True)
        model = _answer(client.get(f"/v1/models/{_wait(client, job)['model_id']}"))
        _show_model(model)

        records = [dict(zip(_COLUMNS, bird, strict=True)) for bird in _NEW_BIRDS]
        answer = _answer(client.post(f"/v1/models/{model['id']}/predict", json={"records": records}))
        _show_predictions(records, answer["predictions"])
    print("\nThe service has stopped. To keep one running: evorules serve")


@contextmanager
def _service() -> Iterator[str]:
    """The user's own settings are left out, so that the tour cannot touch their data."""
    with TemporaryDirectory(prefix="evorules-demo-") as folder:
        environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("EVORULES_")}
        environment |= {"EVORULES_DATA_DIR": folder, "EVORULES_LOG_LEVEL": "ERROR", "EVORULES_WARM_UP": "false"}
        command = [sys.executable, "-P", "-m", "evorules_service", "serve", "--port", "0"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as service:
            try:
                assert service.stdout is not None
                url = re.search(r"http://\S+", service.stdout.readline())
                yield url[0] if url else fail("the service did not start.")
            finally:
                service.terminate()


def _answer(response: httpx.Response) -> Any:
    return response.json() if response.is_success else fail(response.json()["detail"])


def _wait(client: httpx.Client, job: dict[str, Any]) -> dict[str, Any]:
    deadline, console = time.monotonic() + _PATIENCE_SECONDS, Console()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Training", total=1)
        while job["status"] in ("queued", "running") and time.monotonic() < deadline:
            time.sleep(0.2)
            job = _answer(client.get(f"/v1/jobs/{job['id']}"))
            progress.update(bar, completed=job["progress"])
    if job["status"] != "succeeded":
        fail(job["error"] or f"the job is still {job['status']} after {_PATIENCE_SECONDS} seconds.")
    return job


def _show_model(model: dict[str, Any]) -> None:
    accuracy, folds = model["evaluation"]["accuracy"], model["request"]["evaluation"]["folds"]
    print(f"\n{model['text']}\n")
    print(f"Cross-validated accuracy: {accuracy['mean']:.1%} (standard deviation {accuracy['std']:.1%}, {folds} folds)")


def _show_predictions(records: list[dict[str, Any]], predictions: list[dict[str, Any]]) -> None:
    print("\nPredictions for new records:")
    for record, prediction in zip(records, predictions, strict=True):
        label = prediction["label"]
        print("\n" + ", ".join(f"{name} {'missing' if value is None else value}" for name, value in record.items()))
        print(f"  -> {label} ({prediction['probabilities'][label]:.1%})")
        for reason in prediction["reasons"]:
            print(f"     {reason}")
