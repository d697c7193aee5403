"""A stand-in for `lectrack.api`, for tests of what surrounds tracking. See `lectures.record`."""

import json
import os
import signal
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from lectrack.errors import InputError, ModelError, VideoError
from lectrack.geometry import Box
from lectrack.guidance import BadSighting
from lectrack.tracking.steps import Step, StepReport
from lectrack.trajectory import State, Trajectory
from lectrack.video.footage import view_named

STEPS = {"f": Step.FOLLOW, "s": Step.SEARCH, "r": Step.REIDENTIFY}
QUICK = [Step.CHOOSE, Step.REFINE]
"""These take no time, and are left out of the journal."""


def lay_out(footage, settings):
    raise NotImplementedError("scripts have no parts")


def check_models(settings):
    if settings.device == "cuda:9":
        os.kill(os.getpid(), signal.SIGSEGV)


def survey(footage, track):
    return track


def register(footage, track, heartbeat):
    return track


def person_at(footage, settings, sighting):
    return Box(sighting.box.x - 20, sighting.box.y - 60, 40, 120)


def open_session(footage, settings, guidance, checkpoint=None, progress=None):
    video = view_named(footage, "").parts[0].path
    if "missing" in settings.detector:
        raise ModelError(f"cannot get the model {settings.detector}")
    if any(sighting.box.x > 640 for sighting in guidance.sightings):
        raise InputError("the box is outside the frame")
    for sighting in guidance.sightings:
        if sighting.box.x == 640:
            raise BadSighting("nobody was found", sighting)
    try:
        script = json.loads(video.read_text())
    except ValueError:
        raise VideoError(f"{video}: not a video") from None
    return nullcontext(Session(video, script, settings, guidance, checkpoint, progress))


class Session:
    """Each letter of the plan is a step over a minute of video, at a frame a second."""

    versions = {"script": "1"}  # noqa: RUF012

    def __init__(self, video, script, settings, guidance, checkpoint, progress):
        self.path, self.presenters = video, settings.presenters
        self.video = SimpleNamespace(info=SimpleNamespace(origin=None))
        self.script, self.guidance, self.report = script, guidance, progress
        self.steps = [Step.SEARCH, *map(STEPS.get, script["plan"]), Step.IDENTIFY, *QUICK]
        self.taken = json.loads(checkpoint) if checkpoint else []

    @property
    def next_step(self):
        return next(iter(self.steps[len(self.taken) :]), None)

    @property
    def progress(self):
        return len(self.taken) / len(self.steps)

    def run_step(self):
        number, step = len(self.taken), self.next_step
        if step in QUICK:
            self.taken.append(step)
            return StepReport(step, 0, 0, "as scripted")
        with Path(self.script["journal"]).open("a") as journal:
            print(self.script["name"], number, os.getpid(), file=journal)
        self.misbehave(self.script["faults"].get(str(number)))
        time.sleep(self.script["pause"])
        self.taken.append(step)
        self.report(self.progress)
        return StepReport(step, 60.0 * max(number - 1, 0), 60.0 * number, "as scripted")

    def misbehave(self, fault):
        if fault and fault.endswith(" once"):
            mark = Path(self.script["journal"]).with_name(
                f"{self.script['name']}.{len(self.taken)}"
            )
            fault = None if mark.exists() else fault.removesuffix(" once")
            mark.touch()
        if fault == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "move":
            self.path.parent.rename(self.path.parent.with_name("moved"))
            raise VideoError(f"{self.path}: no such file")
        if fault == "hang":
            time.sleep(3600)
        if fault == "bug":
            raise IndexError("off the end")

    def checkpoint(self):
        return json.dumps(self.taken).encode()

    def result(self):
        seen = np.repeat([step == Step.FOLLOW for step in self.taken[1:-3]], 60)
        box = self.guidance.sightings[-1].box if self.guidance.sightings else (100, 50, 40, 120)
        state = np.where(seen, State.OBSERVED, State.OUT_OF_VIEW).astype(np.int8)
        xywh, score = np.where(seen[:, None], box, np.nan), np.where(seen, 0.9, np.nan)
        zeros = np.zeros(len(seen), int)
        track = Trajectory(
            640, 360, np.arange(len(seen), dtype=float), state, xywh, score, zeros, zeros > 0
        )
        return replace(track, co_presenters=(track,) * (self.presenters - 1))
