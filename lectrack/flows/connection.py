"""Reaching a Prefect server that answers."""

from collections.abc import Iterator
from contextlib import contextmanager

from lectrack.errors import InputError
from lectrack.flows.launch import START_SERVER, check_temporary_server, own_server, prefect_server
from lectrack.settings import Settings
from lectrack.storage.errors import Unavailable


@contextmanager
def connected(
    settings: Settings, *, lasting: bool = False, console: bool = False
) -> Iterator[None]:
    """A Prefect server that answers. Unless it must be `lasting`, a temporary one will do."""
    if lasting and not own_server():
        raise InputError(
            f"this needs a Prefect server: run `{START_SERVER}`, and set "
            "PREFECT_API_URL=http://127.0.0.1:4200/api and PREFECT_API_AUTH_STRING=USER:PASSWORD"
        )
    with prefect_server(settings, console=console):
        from lectrack.tasks.orchestration import check_server, prefect_client

        try:
            check_server()
        except Unavailable:
            check_temporary_server()
            raise
        with prefect_client():
            yield
