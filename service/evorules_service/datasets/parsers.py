"""Has uploads read by other processes, so that a slow or crashing parser cannot touch predictions.

A pool such as pebble's would pickle each upload whole in this process, and its workers share one locked channel: the
pool breaks when an idle one is killed, and a time limit does not start until a worker has taken the task.
"""

import asyncio
import json
import logging
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from starlette.datastructures import UploadFile

from evorules.errors import InputError, LimitError, SizeError
from evorules.remedies import Remedy
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules_store.settings import MB, Settings, variable
from evorules_store.tables import Dataset, Document, Model

logger = logging.getLogger(__name__)

# A parser that worked for longer has probably grown large. It is replaced, which gives the memory back.
_REUSE_SECONDS = 2
_LONGEST_ANSWER = 256 * MB


class Parsers:
    """Each process reads one file at a time. One is kept started, since its imports take most of a second."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(settings.parsers)
        self._idle: list[Process] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if self._settings.warm_up:
            self._idle.append(await _start())
        try:
            yield
        finally:
            while self._idle:
                await _end(self._idle.pop())

    async def profile(self, file: UploadFile, filename: str, options: ReadOptions) -> Profile:
        """Raises InputError if the file cannot be read, for whatever reason."""
        order = {"for": "profile", **self._reading(filename, options.model_dump(mode="json"))}
        return Profile.model_validate(await self._find(order, file))

    async def reference(self, file: UploadFile, dataset: Dataset, model: Model) -> Document:
        """Returns the model's reference, counted anew from the file of the dataset that its rules were trained on."""
        order = {
            "for": "reference",
            **self._reading(dataset.filename, dataset.options | dataset.guesses),
            "profile": dataset.profile,
            "rule_set": model.rule_set,
            "reference": model.reference,
            "weight": model.spec.get("weight"),
            "count": model.spec.get("count"),
        }
        return await self._find(order, file)

    async def fields(self, file: UploadFile) -> dict[str, Any]:
        """The fields beside `records` in a JSON body, which is too large to parse here."""
        return await self._find({"for": "fields"}, file)

    def _reading(self, filename: str, options: Document) -> Document:
        limits = self._settings.model_dump(include={"max_unpacked_bytes", "max_columns"})
        return {"filename": filename, "options": options, "limits": limits}

    async def _find(self, order: dict[str, Any], file: UploadFile) -> dict[str, Any]:
        async with self._turns:
            self._idle = [parser for parser in self._idle if parser.returncode is None]
            parser = self._idle.pop() if self._idle else await _start()
            started, answer = time.monotonic(), None
            try:
                answer = await self._ask(parser, {**order, "size": file.size}, file)
            finally:
                if answer is not None and time.monotonic() - started < _REUSE_SECONDS:
                    self._idle.append(parser)
                else:
                    await _end(parser)
                    if not self._idle:
                        self._idle.append(await _start())
        if "error" in answer:
            remedies = (Remedy(**remedy) for remedy in answer["remedies"])
            if answer["too_large"]:
                raise SizeError(f"{answer['error']} The setting is {variable('max_unpacked_bytes')}.")
            raise InputError(answer["error"], *remedies, field=answer["field"])
        return dict(answer["found"])

    async def _ask(self, parser: Process, order: dict[str, Any], file: UploadFile) -> dict[str, Any]:
        assert parser.stdin is not None
        assert parser.stdout is not None
        seconds = self._settings.max_parse_seconds
        try:
            async with asyncio.timeout(seconds):
                parser.stdin.write(json.dumps(order).encode() + b"\n")
                await file.seek(0)
                while piece := await file.read(MB):
                    parser.stdin.write(piece)
                    await parser.stdin.drain()
                answer: dict[str, Any] = json.loads(await parser.stdout.readuntil())
        except TimeoutError:
            limit = f"{seconds:g} seconds ({variable('max_parse_seconds')})"
            raise LimitError(f"Reading the file went past the limit of {limit}. Send less, or raise it.") from None
        # uvloop raises RuntimeError for a write to a pipe that it knows is closed.
        except (ConnectionError, RuntimeError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            answer = {"fault": "It ended without an answer."}
        if "fault" in answer:
            logger.error("A parser failed.", extra={"bytes": order["size"], "exception": answer["fault"]})
            raise InputError(
                "The file could not be read: its parser crashed or ran out of memory. If the file opens elsewhere,"
                " save it again as CSV, or send fewer rows."
            )
        return answer


async def _start() -> Process:
    # In a session of its own, Ctrl-C does not reach it. It ends when its input does, which is with this process.
    command = [sys.executable, "-P", "-m", "evorules_service.datasets.parser"]
    return await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_ANSWER, start_new_session=True
    )


async def _end(parser: Process) -> None:
    with suppress(ProcessLookupError):
        parser.kill()
    await parser.wait()
