import runpy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.evaluation.reid import score, score_closest
from lectrack.formats.exports import load_track, save_track
from lectrack.formats.truth import Truth, read_truth
from lectrack.trajectory import State, Trajectory

PLACES = {"a": [0, 0, 10, 10], "b": [50, 0, 10, 10], ".": [np.nan] * 4, "?": [np.nan] * 4}


def track_of(xywh, time):
    state = np.where(np.isnan(xywh[:, 0]), State.ABSENT, State.OBSERVED)
    flat = np.zeros(len(time), int)
    return Trajectory(99, 99, time, state, xywh, xywh[:, 0] * 0 + 1, flat, flat > 0)


def scored(track, truth):
    """A letter for each second: a place, `.` for nobody, `?` for not labelled."""
    ours, theirs = (np.array([PLACES[each] for each in text], float) for text in (track, truth))
    labelled = np.array([each != "?" for each in truth])
    return score(track_of(ours, np.arange(len(track), dtype=float)), Truth(theirs, labelled))


@pytest.mark.parametrize(
    ("track", "truth", "expected"),
    [
        ("aa..aa", "aa..aa", (0, 0, 0, 1)),
        ("..aaaa", "aaaaaa", (1, 2, 0, 0)),  # a late first sight is no delay
        ("aa...ba.a", "aa..aaaaa", (2, 3, 2, 1)),
        ("aaaaaa", "aa..aa", (1, 2, 0, 1)),
        ("a.....", "a.aa.a", (2, 3, 3, 2)),  # a wait ends when they leave again
        ("abaaba", "aa??aa", (1, 2, 0, 0)),  # a run goes on across unlabelled frames
    ],
)
def test_figures_worked_out_by_hand(track, truth, expected):
    metrics = scored(track, truth)
    assert (metrics.et, metrics.ed, metrics.td, metrics.returns) == expected


def test_overlap_is_absent_without_a_teacher_and_coverage_is_told():
    metrics = scored("....", "..??")
    assert (metrics.iou, metrics.covered) == (None, 0.5)
    assert scored("ab", "aa").iou == 0.5


@given(st.lists(st.tuples(st.sampled_from("ab."), st.sampled_from("ab.?")), min_size=2))
def test_the_figures_bound_one_another(frames):
    track, truth = zip(*frames, strict=True)
    metrics = scored(track, truth)
    assert metrics.ed == sum(theirs not in (ours, "?") for ours, theirs in frames)
    assert max(metrics.td, metrics.et) <= metrics.ed and bool(metrics.et) == bool(metrics.ed)


def test_it_agrees_with_the_benchmarks_own_scorer(shared, tmp_path):
    reference = runpy.run_path(str(shared / "bench" / "bench.py"))["score"]
    random = np.random.default_rng(0)
    for path in sorted((shared / "bench" / "clips").glob("*.csv")):
        right = load_track(path)
        xywh = np.roll(right.xywh, 9, axis=0) + random.uniform(0, 25, right.xywh.shape)
        save_track(track_of(xywh, right.time), tmp_path / "track.csv")
        track = load_track(tmp_path / "track.csv")
        ours, theirs = (
            score(track, read_truth(path, track)),
            reference(path, tmp_path / "track.csv"),
        )
        assert [ours.et, ours.ed, ours.td, ours.returns] == pytest.approx(
            [theirs[name] for name in ("ET", "ED", "TD", "returns")]
        )
        assert (ours.iou or 0) * theirs["visible"] == pytest.approx(theirs["overlap"])


@pytest.mark.parametrize(("labelled", "wrong"), [("aaaa", 0), ("bbbb", 1)])
def test_the_truth_is_scored_against_the_presenter_whom_it_labels(labelled, wrong):
    first, second, theirs = (
        np.array([PLACES[each] for each in text], float) for text in ("aaaa", "bbb.", labelled)
    )
    time = np.arange(4.0)
    pair = replace(track_of(first, time), co_presenters=(track_of(second, time),))
    assert score_closest(pair, Truth(theirs, np.ones(4, bool))).ed == wrong
