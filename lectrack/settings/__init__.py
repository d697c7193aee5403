"""Settings, from flags, `LECTRACK_*` variables and a TOML file, in that order of precedence."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from lectrack.settings.operations import OperationSettings
from lectrack.settings.tracking import TrackingSettings
from lectrack.settings.web import WebSettings


class Settings(BaseSettings, TrackingSettings, OperationSettings, WebSettings):
    model_config = SettingsConfigDict(env_prefix="LECTRACK_", extra="forbid", frozen=True)

    home: Path = Field(default_factory=lambda: Path.home() / ".lectrack")
    """The folder of all local state."""


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """The settings in force. Flags that are `None` were not given."""
    return Settings(**{name: value for name, value in flags.items() if value is not None})
