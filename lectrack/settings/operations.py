"""Settings of storage and of the nightly run."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, SecretStr

from lectrack.settings.tracking import TrackingSettings

OF_THE_MACHINE = {"device", "models", "cache"}
"""Tracking settings that say where it happens, rather than how."""


def decisive(settings: TrackingSettings) -> dict[str, Any]:
    """The settings that decide what a track is."""
    names = TrackingSettings.model_fields.keys() - OF_THE_MACHINE
    return settings.model_dump(mode="json", include=names)


def as_list(setting: str | list[str] | None) -> list[str]:
    return [setting] if isinstance(setting, str) else setting or []


class OperationSettings(BaseModel):
    database_url: SecretStr | None = None
    """The catalog, as postgresql://USER:PASSWORD@HOST/NAME. By default SQLite, in `home`."""
    store_url: SecretStr | None = None
    """Where results go: a folder or s3://BUCKET/PREFIX. By default a folder in `home`."""
    s3_endpoint: str = Field("https://s3.amazonaws.com", pattern=r"^https?://[^/@\s]+/?$")
    """The service behind every s3:// address, such as http://127.0.0.1:9000."""
    s3_access_key: SecretStr | None = None
    """If not set, AWS's variables, credentials file and roles are tried."""
    s3_secret_key: SecretStr | None = None
    s3_region: str | None = None
    """If not set, `AWS_REGION`, or what the service says."""

    recordings: str | None = None
    """The folder or s3:// prefix that `nightly` searches when it is given none."""
    quiet_seconds: float = Field(300, ge=0)
    """`nightly` leaves a file that changed this recently, as it may still be being written."""
    include: str | list[str] | None = None
    """Patterns such as *.mp4 or 2026/*. Of the files in folders, only those that fit one count."""
    exclude: str | list[str] | None = None
    """Files and folders that fit one of these are passed over."""
    path_pattern: str | list[str] | None = None
    """Where a path holds metadata, such as {course}/{room}/{date}_{time}. The first fit counts."""
    manifest: Path | None = None
    """A CSV or .xlsx file with a row of metadata for each recording."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February. Needed only when the dates leave it open."""
    rooms: Path | None = None
    """A TOML file of room profiles."""
    timezone: ZoneInfo | None = None
    """Of recording times and of the schedule, such as Europe/Berlin. By default the machine's."""

    max_attempts: int = Field(4, ge=1)
    """A job has failed when this many attempts in a row fail without a new checkpoint."""
    backoff_seconds: float = Field(10, ge=0)
    """The wait before a job's second attempt. Each later wait is four times the last."""
    lease_seconds: float = Field(60, gt=0)
    """A job returns to the queue when its worker has been silent for this long."""
    stall_seconds: float = Field(600, gt=0)
    """Tracking that makes no progress for this long has hung, and is stopped."""
    work_pool: str = "lectrack"
    """The Prefect work pool of `schedule` and `worker`."""
    notify_url: SecretStr | None = None
    """An Apprise address (mail, chat, webhook) that gets the summary of a night with failures."""
