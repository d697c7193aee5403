"""With this folder on PYTHONPATH, every Python process notes its use of the network."""

import json
import os
import sys

EVENTS = {"socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"}
LOOK_UPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}


def note(event, address):
    entry = [event, address, os.environ.get("PREFECT_API_URL"), " ".join(sys.orig_argv)]
    with open(os.environ["NETWORK_LOG"], "a") as log:  # noqa: PTH123
        log.write(json.dumps(entry, default=bytes.decode) + "\n")


def listen(event, arguments):
    if event in LOOK_UPS:
        note("look up", arguments[:1])
    elif event in EVENTS and isinstance(arguments[1], tuple):
        note(event.removeprefix("socket."), arguments[1])


note("start", None)
sys.addaudithook(listen)
