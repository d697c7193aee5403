import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from lectrack.jobs import pointing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, which commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test uses the cloud account or the Prefect server of whoever runs it.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
NOWHERE = str(Path(__file__).with_name("no-such-file"))
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SHARED_CREDENTIALS_FILE=NOWHERE,
    PREFECT_PROFILES_PATH=NOWHERE,
)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the settings or the state of whoever runs it; exported models are shared."""
    for name in list(os.environ):
        if name.startswith("LECTRACK_") and name not in ("LECTRACK_CACHE", "LECTRACK_MODELS"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LECTRACK_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def shared():
    """Third-party footage and reference outputs, which lie beside the checkout if anywhere."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is not there")
    return folder


@pytest.fixture(autouse=True)
def somebody_is_there(request, monkeypatch):
    """Scripted recordings show a red block, in which a real detector would find nobody."""
    if "real_detector" not in request.fixturenames:
        monkeypatch.setattr(pointing, "person_at", lambda *click: None)


@pytest.fixture
def real_detector():
    pass
