"""What can be checked of the compose file and the units without Docker or systemd."""

import re
from pathlib import Path

import yaml

from lectrack import __version__
from lectrack.settings import SERVICE_HOME, Settings, load_settings

INFRA = Path(__file__).parents[2] / "infra"
SERVICES = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"].values()


def test_images_are_pinned_and_ports_are_on_loopback():
    images = {service["image"] for service in SERVICES}
    assert f"lectrack:{__version__}" in images
    assert all(re.search(r":\d+\.\d+", image) for image in images)
    assert all(port.startswith("127.0.0.1:") for s in SERVICES for port in s.get("ports", ()))


def test_no_password_has_a_default():
    secret = re.compile("PASSWORD|SECRET|AUTH|DATABASE")
    variables = [item for service in SERVICES for item in service["environment"].items()]
    values = [value for name, value in variables if secret.search(name)]
    assert values
    assert all(re.search(r"\$\{\w+:\?\}", value) for value in values)
    assert not re.search(r"(PASSWORD|KEY)=.", (INFRA / "env.example").read_text())


def test_every_variable_is_a_setting():
    files = [INFRA / "compose.yaml", INFRA / "Dockerfile", *INFRA.glob("systemd/*")]
    named = {name.lower() for f in files for name in re.findall(r"LECTRACK_(\w+)", f.read_text())}
    assert named
    assert named <= set(Settings.model_fields)


def test_no_prefect_server_is_started_without_a_password():
    root = INFRA.parent
    for path in [*root.glob("docs/*.md"), *root.glob("lectrack/**/*.py"), *INFRA.glob("systemd/*")]:
        for paragraph in path.read_text().split("\n\n"):
            assert "prefect server start" not in paragraph or "API_AUTH_STRING" in paragraph, path


def test_seaweeds_unguarded_ports_stay_in_its_container():
    assert not [service for service in SERVICES if "ip.bind" in service.get("command", "")]


def test_the_units_and_their_users_shell_have_one_home(tmp_path, monkeypatch):
    for unit in INFRA.glob("systemd/*.service"):
        assert "LECTRACK_HOME" not in unit.read_text()
        assert f"StateDirectory={SERVICE_HOME.relative_to('/var/lib')}\n" in unit.read_text()
    monkeypatch.delenv("LECTRACK_HOME")
    monkeypatch.setattr("lectrack.settings.SERVICE_HOME", tmp_path)
    assert load_settings().home == tmp_path
