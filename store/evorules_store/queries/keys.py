"""API keys, and the browsers that have signed in with them."""

import hashlib
import re
import secrets

from sqlalchemy import delete, exists, or_, select
from sqlalchemy.orm import Session

from evorules_store.clock import now
from evorules_store.errors import NotFoundError
from evorules_store.tables import ApiKey, KeyScope, SignIn

PREFIX = "evo_"
FORM = re.compile(PREFIX + "[0-9a-f]{48}")
FOLLOW_SECONDS = 0.25
"""How often each service process reads the keys again."""
MAX_SIGN_INS = 200
"""For one key. Every service process holds them all in memory."""


def digest(secret: bytes) -> str:
    """A slow hash would add nothing: what is stored comes from 192 random bits, not from a password."""
    return hashlib.sha256(secret).hexdigest()


def create(session: Session, name: str, scope: KeyScope) -> tuple[ApiKey, str]:
    """The row, and the key itself, which cannot be had again."""
    secret = PREFIX + secrets.token_hex(24)
    key = ApiKey(name=name, scope=scope, digest=digest(secret.encode()))
    session.add(key)
    session.flush()
    return key, secret


def every(session: Session) -> list[ApiKey]:
    """Returns all keys, oldest first, with those that were revoked."""
    return list(session.scalars(select(ApiKey).order_by(ApiKey.created_at, ApiKey.id)))


def valid(session: Session) -> list[ApiKey]:
    return list(session.scalars(select(ApiKey).where(ApiKey.revoked_at.is_(None))))


def ever_made(session: Session) -> bool:
    return session.execute(select(exists().select_from(ApiKey))).scalar_one()


def is_stored(session: Session, key_digest: str) -> bool:
    """Whether a key with this digest is stored, valid or revoked."""
    return session.execute(select(exists().where(ApiKey.digest == key_digest))).scalar_one()


def revoke(session: Session, ref: str) -> ApiKey:
    """Revokes a key, and ends its sign-ins. Doing so twice changes nothing.

    `ref` is an id, the key itself, or the name of just one valid key.
    """
    key = session.scalar(select(ApiKey).where(or_(ApiKey.id == ref, ApiKey.digest == digest(ref.encode()))))
    if key is None:
        named = [key for key in valid(session) if key.name == ref]
        if len(named) != 1:
            # `ref` is not repeated, since it may be a key with a typo.
            fault = f"{len(named)} keys have that name" if named else "there is no such key"
            raise NotFoundError(f"{fault}. Give an id from `evorules keys list`.")
        [key] = named
    if key.revoked_at is None:
        key.revoked_at = session.execute(select(now())).scalar_one()
    session.execute(delete(SignIn).where(SignIn.key_id == key.id))
    return key


def sign_in(session: Session, cookie_digest: str, key_id: str, seconds: float) -> None:
    """Stores a sign-in, and drops those that have run out, and this key's oldest beyond `MAX_SIGN_INS`."""
    latest = select(SignIn.digest).where(SignIn.key_id == key_id).order_by(SignIn.expires_at.desc())
    ended = or_(SignIn.expires_at <= now(), SignIn.digest.in_(latest.offset(MAX_SIGN_INS - 1)))
    session.execute(delete(SignIn).where(ended), execution_options={"synchronize_session": False})
    session.add(SignIn(digest=cookie_digest, key_id=key_id, expires_at=now() + seconds))


def sign_out(session: Session, cookie_digest: str) -> None:
    session.execute(delete(SignIn).where(SignIn.digest == cookie_digest))


def signed_in(session: Session) -> dict[str, float]:
    """The seconds that are left to each cookie, by its digest."""
    rows = session.execute(select(SignIn.digest, SignIn.expires_at - now()).where(SignIn.expires_at > now()))
    return dict(rows.all())
