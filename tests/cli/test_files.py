import json
import re
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.formats.exports import save_track
from tests.scripts import Script


def test_score_prints_words_or_json(tmp_path):
    track, truth = tmp_path / "track.csv", tmp_path / "truth.xml"
    save_track(Script().stand(1).away(1.5).stand(0.5).done(), track)
    save_track(Script().stand(1).away(1).stand(1).done(), truth)
    printed = CliRunner().invoke(app, ["score", str(track), str(truth), "--json"]).stdout
    figures = {"ET": 1, "ED": 0.5, "TD": 0.5, "returns": 1, "IoU": 0.75, "covered": 1}
    assert json.loads(printed) == figures
    assert re.search(
        r"TD +0.50 s", CliRunner().invoke(app, ["score", str(track), str(truth)]).stdout
    )


@pytest.mark.slow
def test_the_demo_keeps_the_teacher_and_says_how_to_see_it(tmp_path):
    command = [sys.executable, "-c", "from lectrack.cli import main; main()", "demo"]
    printed = subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout
    assert float(re.search(r"\bED\W+([\d.]+)", printed)[1]) < 1
    variable, _, subcommand = shlex.split(printed.splitlines()[-1])
    assert (variable, subcommand) == (f"LECTRACK_HOME={tmp_path / 'home'}", "serve")
