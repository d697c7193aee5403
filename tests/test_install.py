"""What users install holds everything that the checkout does."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.slow


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def installed(requirement, folder):
    """A new environment with that lectrack. It borrows only the locked dependencies."""
    venv.create(folder)
    pip("--python", folder / "bin" / "python", "install", "--no-deps", requirement)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return packages / "lectrack"


def files(package):
    paths = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package) for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    package = installed(next(tmp_path.glob("lectrack-*.whl")), tmp_path / "env")
    assert files(package) == files(ROOT / "lectrack")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program, *arguments):
        command = [tmp_path / "env" / "bin" / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run("python", "-c", "import lectrack; print(*lectrack.__path__)").strip() == str(package)
    assert "lectrack serve" in run("lectrack", "demo")


def test_a_git_url_installs_the_weights_migrations_and_pages(tmp_path):
    found = files(installed(f"git+{ROOT.as_uri()}", tmp_path / "env"))
    assert {".safetensors", ".html", ".css", ".js"} <= {path.suffix for path in found}
    assert any("migrations" in path.parts for path in found)
