"""Each route says which right it needs, and what the audit log calls it. Any other is closed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from fastapi import Request

from lectrack.queries.access import Right
from lectrack.queries.errors import Forbidden
from lectrack.storage.audit import Action


class Permission(NamedTuple):
    right: Right
    action: Action | None
    what: str | None


PERMISSIONS: dict[object, Permission] = {}


def allow[Endpoint: Callable[..., object]](
    right: Right, action: Action | None = None, what: str | None = None
) -> Callable[[Endpoint], Endpoint]:
    def mark(endpoint: Endpoint) -> Endpoint:
        PERMISSIONS[endpoint] = Permission(right, action, what)
        return endpoint

    return mark


def enforce(request: Request) -> Iterator[None]:
    """What succeeded is recorded before it is answered. Reading it as a file is an export."""
    if (permission := PERMISSIONS.get(request.scope["endpoint"])) is None:
        raise Forbidden("this route is open to nobody")
    request.state.viewer.require(permission.right)
    yield
    if action := permission.action:
        as_file = action == "read" and request.query_params.get("format", "json") != "json"
        subject = getattr(request.state, "subject", None)
        request.state.library.record("exported" if as_file else action, permission.what, subject)
