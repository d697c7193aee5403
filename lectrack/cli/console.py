"""What commands that track show in a terminal, and how they read `--box`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from lectrack.errors import InputError
from lectrack.evaluation.reid import Metrics
from lectrack.geometry import Box
from lectrack.guidance import Guidance, Sighting
from lectrack.trajectory import State, Stretch, Trajectory

CAUSES = {
    State.OUT_OF_VIEW: "out of view",
    State.OCCLUDED: "hidden",
    State.CUT: "cut away",
    State.ABSENT: "not there",
}


def guidance_from(box: str | None, at: float | None) -> Guidance:
    if box is None:
        if at is not None:
            raise InputError("--at says when --box holds, so it needs --box")
        return Guidance()
    try:
        target = Box(*map(float, box.replace(",", " ").split()))
    except TypeError, ValueError:
        target = None
    if target is None or not all(map(math.isfinite, target)) or min(target.w, target.h) <= 0:
        raise InputError(f"--box {box!r} is not X,Y,W,H in pixels, with W and H above 0")
    return Guidance((Sighting(at or 0.0, target),))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A bar with the time left, on a terminal only. It is told the share done."""
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)


def print_summary(trajectory: Trajectory, metrics: Metrics | None = None) -> None:
    print(*summary(trajectory), *(metrics.lines() if metrics else ()), sep="\n")


def summary(trajectory: Trajectory) -> Iterator[str]:
    length = _clock(trajectory.duration)
    for number, track in enumerate(trajectory.presenters, 1):
        who = f"Presenter {number}" if trajectory.co_presenters else "The teacher"
        if track.visible.any():
            yield f"{who} is in view for {track.coverage:.0%} of {length}."
            absences = track.absences()
            for state, cause in CAUSES.items():
                if seconds := [absence.seconds for absence in absences if absence.state is state]:
                    yield f"  {cause:12}{len(seconds):4d} ×  {_clock(sum(seconds))} in all"
            if doubtful := track.least_certain():
                yield f"Least certain: {_spans(doubtful)}."
        elif number == 1:
            yield f"No teacher was found in {length} of video."
        else:
            yield f"{who} was not found."
    if not trajectory.co_presenters and (missed := trajectory.missed()):
        yield f"Somebody who was not tracked may be the teacher: {_spans(missed)}."
    if trajectory.confidence is not None:
        yield f"Confidence in this result: {trajectory.confidence:.0%}."
    if trajectory.other_seconds:
        more = f"--presenters {len(trajectory.presenters) + 1} tracks them too"
        yield f"Somebody else held the front for {_clock(trajectory.other_seconds)}; {more}."
    if gaps := trajectory.gaps():
        yield f"Damaged or frozen, and so not tracked: {_spans(gaps)}."
    if ran := trajectory.class_time:
        if ran.start > 0 or ran.end < trajectory.duration - 0.1:
            yield f"The class ran from {_clock(max(ran.start, 0))} to {_clock(ran.end)}."
        if ran.flags:
            yield f"The recording looks {', '.join(ran.flags)}."
    if trajectory.partial:
        yield f"The result is partial: the file is cut short at {length}."


def _spans(stretches: list[Stretch], most: int = 5) -> str:
    more = f" and {len(stretches) - most} more" if len(stretches) > most else ""
    return ", ".join(f"{_clock(s.start)}–{_clock(s.end)}" for s in stretches[:most]) + more


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"
