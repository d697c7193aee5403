"""Settings, from flags, `LECTRACK_*` variables and a TOML file, in that order of precedence."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import Field, PrivateAttr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from lectrack.errors import InputError
from lectrack.settings.exports import ExportSettings
from lectrack.settings.movement import MovementSettings
from lectrack.settings.operations import OperationSettings
from lectrack.settings.privacy import PrivacySettings
from lectrack.settings.toml import first_fault, read_toml, suggestion
from lectrack.settings.tracking import TrackingSettings
from lectrack.settings.web import WebSettings

PREFIX = "LECTRACK_"
CONFIG_NAME = "lectrack.toml"
"""Read from the home folder when no other file is named."""
SERVICE_HOME = Path("/var/lib/lectrack")
"""The systemd units' state folder. It is the home of the user who owns it, in a shell too."""


def _default_home() -> Path:
    with suppress(OSError):
        if SERVICE_HOME.stat().st_uid == os.getuid():
            return SERVICE_HOME
    return Path.home() / ".lectrack"


class Settings(
    BaseSettings,
    TrackingSettings,
    OperationSettings,
    ExportSettings,
    MovementSettings,
    PrivacySettings,
    WebSettings,
):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", frozen=True
    )

    home: Path = Field(default_factory=_default_home)
    """The folder of all local state."""
    _config_file: Path | None = PrivateAttr(None)

    @property
    def config_file(self) -> Path | None:
        """The file of settings, if one was named."""
        return self._config_file

    @field_validator("*")
    @classmethod
    def _expand_user(cls, value: object) -> object:
        return _expanded(value) if isinstance(value, Path) else value


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """The settings in force. Flags that are `None` were not given."""
    variables = _variables()
    named = variables.pop("config", None)
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    home = _expanded(given.get("home") or variables.get("home") or _default_home())
    file = _expanded(config or named or home / CONFIG_NAME)
    stored = _stored(file) if config or named or file.exists() else {}
    try:
        settings = Settings(**{k: v for k, v in stored.items() if k not in variables} | given)
    except ValidationError as error:
        name, problem = first_fault(error)
        field = name.split(".")[0]
        if field in given:
            raise InputError(
                f"--{name.removeprefix('reframe_').replace('_', '-')}: {problem}"
            ) from None
        where = PREFIX + name.upper() if field in variables else f"{file}: {name}"
        raise InputError(f"{where}: {problem}" if name else problem) from None
    except SettingsError as error:
        raise InputError(f"a {PREFIX} variable that holds a list must be JSON: {error}") from None
    settings._config_file = file if config or named else None
    return settings


def _expanded(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError, ValueError:
        raise InputError(f"{str(path)!r}: there is no such user's home folder") from None


def _variables() -> dict[str, str]:
    known = [PREFIX + name.upper() for name in (*Settings.model_fields, "config")]
    found = {k.upper(): v for k, v in os.environ.items() if k.upper().startswith(PREFIX) and v}
    for name in sorted(found.keys() - known):
        hint = suggestion(
            name.removeprefix(PREFIX), [k.removeprefix(PREFIX) for k in known], PREFIX
        )
        raise InputError(f"unknown variable {name}{hint}")
    return {name.removeprefix(PREFIX).lower(): value for name, value in found.items()}


def _stored(file: Path) -> dict[str, Any]:
    """The file's settings. Paths in it are relative to its folder."""
    values: dict[str, Any] = {}
    for key, value in read_toml(file).items():
        name = key.strip().lower().replace("-", "_").removeprefix(PREFIX.lower())
        if name not in Settings.model_fields:
            if isinstance(value, dict):
                raise InputError(f"{file}: settings stand at the top level; remove [{key}]")
            hint = suggestion(name, Settings.model_fields)
            raise InputError(f"{file}: unknown setting {key!r}{hint}")
        if name in values:
            raise InputError(f"{file}: {name} is set twice")
        kind = Settings.model_fields[name].annotation
        is_path = isinstance(value, str) and Path in (kind, *get_args(kind))
        values[name] = file.absolute().parent / _expanded(value) if is_path else value
    return values
