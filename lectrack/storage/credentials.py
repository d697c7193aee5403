"""Programs' tokens and people's sessions. Only a hash of each secret is stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from sqlmodel import col, delete, select

from lectrack.errors import InputError
from lectrack.settings.web import Grant
from lectrack.storage.catalog import Catalog
from lectrack.storage.tables import Credential, utc_now

TOKEN = "token"
MAX_NAME = 100


def create_token(
    catalog: Catalog, name: str, grant: Grant, lifetime: timedelta | None = None
) -> str:
    if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME):
        raise InputError(f"a token needs a name on one line, of up to {MAX_NAME} characters")
    if grant.role == "teacher" and not grant.teacher:
        raise InputError("a teacher's token needs --teacher")
    if name in [it.name for it in tokens(catalog)]:
        raise InputError(f"there is a token called {name}; revoke it, or choose another name")
    return issue(catalog, TOKEN, name, grant.model_dump(mode="json"), lifetime)


def tokens(catalog: Catalog) -> list[Credential]:
    with catalog.read() as session:
        query = select(Credential).where(Credential.kind == TOKEN).order_by(Credential.name)
        return list(session.exec(query))


def revoke_token(catalog: Catalog, name: str) -> None:
    with catalog.write() as session:
        named = delete(Credential).filter_by(kind=TOKEN, name=name)
        if not session.exec(named).rowcount:
            raise InputError(f"there is no token called {name}; `lectrack token list` names them")


def issue(
    catalog: Catalog, kind: str, name: str, details: dict[str, Any], lifetime: timedelta | None
) -> str:
    """Gives the secret, which cannot be had again."""
    secret, ends = f"lectrack_{secrets.token_urlsafe()}", utc_now() + lifetime if lifetime else None
    with catalog.write() as session:
        session.exec(delete(Credential).where(col(Credential.expires_at) < utc_now()))
        session.add(
            Credential(
                digest=_digest(secret), kind=kind, name=name, details=details, expires_at=ends
            )
        )
    return secret


def look_up(catalog: Catalog, secret: str) -> Credential | None:
    """None if it is unknown, revoked or expired."""
    with catalog.read() as session:
        found = session.get(Credential, _digest(secret))
    return None if found and found.expires_at and found.expires_at <= utc_now() else found


def withdraw(catalog: Catalog, secret: str) -> None:
    with catalog.write() as session:
        session.exec(delete(Credential).where(col(Credential.digest) == _digest(secret)))


def _digest(secret: str) -> str:
    """The secret has 256 random bits, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
