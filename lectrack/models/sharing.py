"""One process runs a card's networks for all of a worker's videos, and batches what they ask.

The others then need no torch and no memory on the card. They reach it by a socket in a folder
that only the worker's user can open.
"""

import os
import socket
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Client, Connection, wait
from tempfile import TemporaryDirectory

import numpy as np

from lectrack.errors import LectrackError
from lectrack.models.batches import Array, Network

ADDRESS = "SHARED_NETWORKS_SOCKET"
"""The variable that tells child processes where to ask."""

Request = tuple[Connection, Sequence[Array]]


@contextmanager
def sharing(networks: Mapping[str, Network]) -> Iterator[None]:
    """Serve the networks, by their keys, to the processes that are started meanwhile."""
    with TemporaryDirectory(prefix="lectrack-") as folder:
        listener, (stop, stopped) = socket.socket(socket.AF_UNIX), socket.socketpair()
        listener.bind(address := f"{folder}/networks")
        listener.listen()
        threading.Thread(target=_serve, args=[networks, listener, stopped], daemon=True).start()
        os.environ[ADDRESS] = address
        try:
            yield
        finally:
            del os.environ[ADDRESS]
            stop.close()


def shared(key: str) -> Network | None:
    """None if no process serves that network."""
    with suppress(KeyError, OSError, EOFError):
        connection, turn = Client(os.environ[ADDRESS]), threading.Lock()
        connection.send(key)

        def run(*inputs: Array) -> Sequence[Array]:
            with turn:
                connection.send(inputs)
                reply: Sequence[Array] | LectrackError = connection.recv()
            if isinstance(reply, LectrackError):
                raise reply
            return reply

        if connection.recv():
            return run
    return None


def _serve(networks: Mapping[str, Network], listener: socket.socket, stop: socket.socket) -> None:
    """What arrives while the card is busy forms the next batches, so no request waits for others.

    A fault ends the service, since it may last as long as the process. Later jobs then load
    networks of their own.
    """
    keys: dict[Connection, str | None] = {}
    with listener, stop, ExitStack() as stack:
        stack.callback(lambda: list(map(Connection.close, keys)))
        while stop not in (ready := wait([listener, stop, *keys])):
            if listener in ready:
                keys[Connection(listener.accept()[0].detach())] = None
            batches: dict[tuple[str, object], list[Request]] = defaultdict(list)
            for client in [it for it in keys if it in ready]:
                try:
                    message = client.recv()
                    if key := keys[client]:
                        batches[key, str([it.shape[1:] for it in message])].append(
                            (client, message)
                        )
                    else:
                        keys[client] = message
                        client.send(message in networks)
                except OSError, EOFError:
                    del keys[client]
                    client.close()
            if not all(_answer(networks[key], requests) for (key, _), requests in batches.items()):
                return


def _answer(network: Network, requests: list[Request]) -> bool:
    """Says whether the network ran."""
    clients, inputs = zip(*requests, strict=True)
    ends = np.cumsum([len(it[0]) for it in inputs])[:-1]
    replies: list[object]
    try:
        outputs = network(*map(np.concatenate, zip(*inputs, strict=True)))
        replies = [*zip(*(np.split(output, ends) for output in outputs), strict=True)]
    except LectrackError as error:
        replies = [error] * len(clients)
    for client, reply in zip(clients, replies, strict=True):
        with suppress(OSError):  # Its job was killed.
            client.send(reply)
    return not isinstance(replies[0], LectrackError)
