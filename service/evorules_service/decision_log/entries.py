"""From an answered call to its entries in the log."""

import orjson

from evorules.errors import InputError, LimitError
from evorules.scoring.records import Record, RecordError
from evorules.tables.ids import id_hash, id_text
from evorules_service.monitor.counter import Call
from evorules_store.decision_log.appending import Entry
from evorules_store.settings import Settings, variable


def entries_of(call: Call, log_id: str, settings: Settings) -> list[Entry]:
    """Raises InputError for a record without an id, or one that is too large. The message quotes no value."""
    entries, answers = [], call.scored.answers.texts()
    rivals = call.rival.texts(len(answers)) if call.rival else [None] * len(answers)
    for at, (record, answer, rival) in enumerate(zip(call.records, answers, rivals, strict=True)):
        record_id, sent = _id_of(record, at, log_id), _as_sent(record, at, settings.max_logged_record_bytes)
        entries.append(Entry(id_hash(record_id), record_id, sent, answer, rival))
    return entries


def _id_of(record: Record, at: int, log_id: str) -> str:
    try:
        if text := id_text(record.get(log_id)):
            return text
        fault = f"records[{at}] has no {log_id!r}. This alias logs its decisions, so every record needs its id there."
    except InputError as error:
        fault = f"records[{at}], column {log_id!r}: {error}"
    raise RecordError(fault, "unusable_id", log_id)


def _as_sent(record: Record, at: int, limit: int) -> str:
    try:
        sent = orjson.dumps(record)
    except orjson.JSONEncodeError:
        raise LimitError(f"records[{at}] is nested too deeply to be logged.") from None
    if len(sent) > limit:
        raise LimitError(
            f"records[{at}] has {len(sent):,} bytes, and the limit for a logged record is {limit:,}"
            f" ({variable('max_logged_record_bytes')}). Leave out what no rule uses."
        )
    return sent.decode()
