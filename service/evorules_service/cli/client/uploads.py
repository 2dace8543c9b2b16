"""From the FILE of a command to a dataset."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import typer

from evorules_service.cli.client.interrupts import held
from evorules_service.cli.display.terminal import complain, progress_bar
from evorules_service.cli.exits import ServiceError, fail
from evorules_service.cli.options import Reading, resource_of

if TYPE_CHECKING:
    from evorules_service.cli.client.api import Client


def dataset_from(client: "Client", file: str, reading: Reading, undo: ExitStack) -> Any:
    """Uploads a file, or standard input for `-`, and puts its deletion on `undo`. An id gives that dataset."""
    fields = reading.fields()
    if resource_of(file) == "datasets" and not os.path.exists(file):
        if fields:
            fail("a dataset was read when it was uploaded. Give its file, or leave out the options for reading.")
        return client.get("datasets", file)
    name = "stdin" if file == "-" else typer.format_filename(Path(file).name)
    with _opened(file) as source:
        client.get("datasets", limit=1)  # a wrong address or key shows before a large file is sent
        size = os.fstat(source.fileno()).st_size
        with progress_bar() as show, held() as hold:

            def on_read(position: int) -> None:
                # The service drops a file that is cut off, but stores a whole one, whose id is needed to delete it.
                hold.release()
                show(*((f"Uploading {name}", position / size) if position < size else (f"Reading {name}", None)))

            dataset = client.upload(name, _Watched(source, on_read), fields)
            undo.callback(discard, client, "datasets", dataset["id"])
    return dataset


def discard(client: "Client", resource: str, its_id: str) -> None:
    try:
        client.discard(resource, its_id)
    except ServiceError as error:
        complain(f"{its_id} is still stored: {error} Remove it with `evorules delete {its_id}`.")
        raise typer.Exit(1) from None  # said at once, since a second failure would take the place of this one


@contextmanager
def _opened(file: str) -> Iterator[IO[bytes]]:
    """A pipe is copied to a file with no name, since an upload states its length."""
    with ExitStack() as stack:
        source = sys.stdin.buffer if file == "-" else stack.enter_context(open(file, "rb"))
        if file != "-" and source.seekable():
            yield source
        else:
            copy = stack.enter_context(TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            yield copy


class _Watched(io.FileIO):
    """The same open file, which tells its position after each read."""

    def __init__(self, source: IO[bytes], on_read: Callable[[int], None]) -> None:
        super().__init__(source.fileno(), closefd=False)
        self._on_read = on_read

    def read(self, size: int | None = -1, /) -> bytes:
        piece = super().read(size)
        self._on_read(self.tell())
        return piece
