"""What users install holds everything that the checkout does, and needs nothing else."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.slow


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def installed(folder, *arguments):
    venv.create(folder)
    pip("--python", folder / "bin" / "python", "install", "--no-compile", *arguments)
    (packages,) = folder.glob("lib/*/site-packages")
    return packages / "lectrack"


def files(package):
    paths = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package) for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_resolves_from_scratch_and_runs_the_demo_without_torch(tmp_path):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    package = installed(tmp_path / "env", next(tmp_path.glob("lectrack-*.whl")))
    assert files(package) == files(ROOT / "lectrack")
    assert not [*package.parent.glob("torch*"), *package.parent.glob("opencv_python-*")]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["LECTRACK_CACHE"] = str(tmp_path / "cache")

    def run(*arguments):
        command = [tmp_path / "env" / "bin" / "lectrack", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, text=True, capture_output=True
        )

    demo = run("demo")
    assert "lectrack serve" in demo.stdout, demo.stderr
    (video,) = (tmp_path / "home").rglob("*.mp4")
    for extra, command in {
        "train": ["train", "tracker", "."],
        "yolo": ["track", video, "--detector", "yolo11n.pt"],
        "gpu": ["track", video, "--device", "cuda"],
        "decord": ["track", video, "--decoder", "decord"],
        "vot": ["trax"],
    }.items():
        (line,) = run(*command).stderr.splitlines()
        assert f"pip install '.[{extra}]'" in line


def test_a_git_url_installs_the_weights_migrations_and_pages(tmp_path):
    found = files(installed(tmp_path / "env", "--no-deps", f"git+{ROOT.as_uri()}"))
    assert {".safetensors", ".html", ".css", ".js"} <= {path.suffix for path in found}
    assert any("migrations" in path.parts for path in found)
