"""Sending a night's troubles to mail, chat or a webhook."""

import logging
import sys

from lectrack.settings.operations import OperationSettings

log = logging.getLogger(__name__)


def notify(settings: OperationSettings, title: str, lines: list[str]) -> None:
    """A text that is too long for the service goes in parts, unless its address says otherwise."""
    if settings.notify_url is None:
        return
    from apprise import Apprise, OverflowMode

    services = Apprise(settings.notify_url.get_secret_value())
    for service in services:
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.SPLIT
    if not services.notify("\n".join(lines), f"lectrack: {title}", body_format="text"):
        log.error(failure := "the notification could not be sent; check notify_url")
        print(f"lectrack: {failure}", file=sys.stderr)
