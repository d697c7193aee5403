from pathlib import Path

import pytest

from lectrack.errors import InputError
from lectrack.settings import load_settings


@pytest.fixture
def config(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home" / "lectrack.toml"


def test_flags_beat_variables_which_beat_the_file(config, monkeypatch):
    config.write_text('detector = "file"\ndevice = "cpu"')
    assert load_settings().detector == "file"
    monkeypatch.setenv("LECTRACK_DETECTOR", "variable")
    monkeypatch.setenv("LECTRACK_DEVICE", "")
    assert load_settings(detector=None).detector == "variable"
    settings = load_settings(detector="flag")
    assert (settings.detector, settings.device) == ("flag", "cpu")


def test_a_named_file_replaces_the_one_at_home(config, tmp_path, monkeypatch):
    config.write_text('device = "cpu"')
    (tmp_path / "other.toml").write_text('detector = "other"')
    monkeypatch.setenv("LECTRACK_CONFIG", str(tmp_path / "other.toml"))
    assert (load_settings().detector, load_settings().device) == ("other", "auto")
    assert load_settings(config).device == "cpu"
    with pytest.raises(InputError, match="no such file"):
        load_settings(tmp_path / "missing.toml")


def test_a_file_as_windows_saves_it_with_paths_from_its_own_folder(config):
    config.write_bytes(b'\xef\xbb\xbfManifest = "m.csv"\r\n\r\nmax-attempts = 2\r\nrooms = "~/r"')
    settings = load_settings()
    assert (settings.manifest, settings.max_attempts) == (config.parent / "m.csv", 2)
    assert settings.rooms == Path.home() / "r"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'detecter = "a"', "unknown setting 'detecter'; did you mean detector"),
        (b'[tracking]\ndevice = "cpu"', r"remove \[tracking\]"),
        (b'decoder = "vlc"', "decoder: should be 'pyav', 'nvdec' or 'decord'"),
        (b"\nmax_attempts = 1,5", "line 2"),
        (b'\ndetector = "\xfc"', "line 2: not UTF-8"),
        (b"device = " + b"[" * 5000, "not valid TOML"),
    ],
    ids=range(6),
)
def test_a_fault_in_the_file_is_one_line(config, text, message):
    config.write_bytes(text)
    with pytest.raises(InputError, match=message) as caught:
        load_settings()
    assert str(caught.value).startswith(str(config)) and "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("LECTRACK_DATABSE_URL", "did you mean LECTRACK_DATABASE_URL"),
        ("LECTRACK_S3_ENDPOINT", "^LECTRACK_S3_ENDPOINT: "),
    ],
)
def test_a_fault_in_a_variable_does_not_repeat_its_value(monkeypatch, name, message):
    monkeypatch.setenv(name, "https://user:secret@host")
    with pytest.raises(InputError, match=message) as caught:
        load_settings()
    assert "secret" not in str(caught.value)
