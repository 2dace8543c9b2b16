"""evorules demo: the main job from end to end, with a service that lives only for it."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from tempfile import TemporaryDirectory

from evorules_service.cli.client.interrupts import endings_as_interrupts
from evorules_service.cli.client.jobs import wait_for
from evorules_service.cli.display.details import size_of
from evorules_service.cli.display.models import show_figures, show_predictions
from evorules_service.cli.display.rules import show_rule_set
from evorules_service.cli.display.terminal import heading, say
from evorules_service.cli.exits import fail

_COLUMNS = ("island", "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex", "year")
_NEW_BIRDS = (
    ("Torgersen", 38.4, 18.9, 187, 3650, "female", 2009),
    ("Dream", 50.3, 19.1, 198, 3850, "male", 2009),
    ("Biscoe", 47.9, 14.7, 217, 5150, None, 2009),
)


def demo() -> None:
    """Start a service for a moment, train on an example, and predict."""
    from evorules_service.cli.client.api import Client

    with endings_as_interrupts(), _service() as url:
        client = Client(url)
        say(f"Started the service on {url}.")
        with files("evorules_service.example").joinpath("penguins.csv").open("rb") as table:
            dataset = client.upload("penguins.csv", table, {})
        say(f"Uploaded penguins.csv: {size_of(dataset)}.")

        say("A worker is evolving a card that tells a penguin's sex. The first run also compiles.", "")
        for target in ("sex", "species"):
            job = client.submit({"dataset_id": dataset["id"], "target": target})
            model = client.get("models", wait_for(client, job)["model_id"])
            if not model["card"]:
                heading("With three labels, each has its own rules")
            show_rule_set(model)
        show_figures(model)

        records = [dict(zip(_COLUMNS, bird, strict=True)) for bird in _NEW_BIRDS]
        answer = client.send("POST", "models", model["id"], "predict", body={"records": records})
        show_predictions(records, answer["predictions"])
    say("", "The service has stopped. To keep one running: evorules serve")


@contextmanager
def _service() -> Iterator[str]:
    """The user's own settings are left out, so that the demo cannot touch their data."""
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
