"""One attempt at a job, from its claim to its last move."""

import logging
from contextlib import suppress

from evorules.errors import InputError
from evorules_migrations.schema import WrongSchemaError, require_schema
from evorules_store import files, states
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, ConflictError, NotFoundError, cause
from evorules_store.logs import log_context
from evorules_store.settings import Settings
from evorules_worker.context import JobContext
from evorules_worker.kinds import KINDS
from evorules_worker.lease import Lease, Refused, Stopped

logger = logging.getLogger(__name__)

# An outage costs a job one attempt, however long it lasts. One that meets this many is bringing them about itself.
MAX_ATTEMPTS = 25


def attempt(database: Database, settings: Settings, worker: str, job_id: str) -> None:
    """Does nothing unless the job is queued."""
    claim = None
    try:
        with database.write() as session:
            job = states.claim(session, job_id, worker, settings.lease_seconds)
            require_schema(session)  # afterwards, as the claim may have waited for a migration
            claim = None if job is None else states.Claim(job.id, job.attempt)
    except (*UNAVAILABLE, WrongSchemaError) as error:
        logger.warning("Job %s could not be claimed, and will be sent again: %s", job_id, cause(error))
        if claim is not None:  # perhaps only the commit's answer was lost, which must not cost the job a crash
            _hand_back(database, claim)
        return
    if job is None or claim is None:
        return
    with log_context(job_id=job.id, attempt=job.attempt):
        logger.info("Job %s (%s) began attempt %d.", job.id, job.kind, job.attempt)
        with Lease(database, settings, claim) as lease:
            try:
                ending = _work(JobContext(job, database, settings, lease.report), claim, lease)
            except WrongSchemaError:
                _hand_back(database, claim)
                ending = "was handed back, as the database is now another version's"
        logger.info("Job %s %s.", job.id, ending or "was stopped")


def _hand_back(database: Database, claim: states.Claim) -> None:
    with suppress(*UNAVAILABLE), database.write() as session:  # or else the lease runs out
        states.hand_back(session, claim)


def _work(context: JobContext, claim: states.Claim, lease: Lease) -> str | None:
    """Returns how the attempt ended, or None if its claim was lost."""
    try:
        request = KINDS[context.job.kind].model_validate(context.job.request)
        outcome = lease.insist(lambda: request.run(context))
        if lease.store(lambda session: states.succeed(session, claim, outcome)):
            return "succeeded"
        if file_id := outcome.dataset.file_id if outcome.dataset else outcome.result_id:
            files.discard(context.database, file_id)
        return None
    except Stopped:
        return None
    except UNAVAILABLE as error:
        logger.warning("Job %s needed the database: %s", claim.job_id, cause(error))
        if claim.attempt < MAX_ATTEMPTS:
            return "was handed back" if lease.end(lambda session: states.hand_back(session, claim)) else None
        reason = f"The job lost the database again at attempt {claim.attempt}. The worker's log has the details."
    except Refused as error:
        reason = str(error)
    except (InputError, NotFoundError, ConflictError) as error:
        reason = str(error)
    except MemoryError:
        reason = "The worker ran out of memory. Give it more, or use fewer rows or columns."
    except WrongSchemaError:
        raise
    except (SystemExit, KeyboardInterrupt):  # a signal to this process, which is no fault of the job's
        _hand_back(context.database, claim)
        raise
    except BaseException as error:  # a panic in a library's Rust code is no Exception
        logger.exception("Job %s met a fault.", claim.job_id)
        reason = f"A fault in evorules stopped the job ({type(error).__name__}). The worker's log has the details."
    return "failed" if lease.end(lambda session: states.fail(session, claim, reason)) else None
