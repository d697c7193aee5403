import io
import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from lectrack.errors import InputError
from lectrack.queries.rows import Sample
from tests.queries.lectures import LEFT, STILL, add_lecture


def written(table, format):
    stream = io.BytesIO()
    table.write(stream, format)
    return stream.getvalue()


def test_a_range_holds_its_start_and_not_its_end(library):
    found = library.lecture("a.mp4").trajectory(25.9, 26.1)
    assert list(found) == [
        Sample(259, 25.9, "observed", 240, 54, 32, 90, 0.9),
        Sample(260, 26.0, "out_of_view", None, None, None, None, None),
    ]


def test_resampling_gives_the_frame_on_show_and_invents_no_box(library):
    found = library.lecture("a").trajectory(20.05, every=10)
    assert [(row.frame, row.time) for row in found] == [
        (n * 100, n * 10 + 0.05) for n in range(2, 6)
    ]
    assert [row.x for row in found] == [240, None, 80, 80]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.floats(0.01, 59.9), st.integers(1, 700), st.none() | st.floats(0.05, 100))
def test_ranges_and_pages_tile(library, middle, size, every):
    lecture = library.lecture("a")
    assert [*lecture.trajectory(0, middle), *lecture.trajectory(middle)] == [*lecture.trajectory()]
    page = lecture.trajectory(middle, every=every, limit=size)
    rest = lecture.trajectory(middle, every=every, offset=size)
    assert [*page, *rest] == [*lecture.trajectory(middle, every=every)]
    assert page.more == bool(rest)


def test_the_position_at_a_time(library):
    library.save_room("Hall", LEFT)
    lecture = library.lecture("a")
    here = lecture.position(11)
    assert (here.feet_x, here.feet_y, here.zones, here.floor_x) == (0.3, 0.8, "left", None)
    assert (lecture.position(20).zones, lecture.position(47).state) == (None, "cut")


def test_moves(library):
    moves = library.lecture("a").moves()
    assert [move.kind for move in moves] == ["stop", "transition", "stop", "stop", "stop"]
    assert moves[1].distance == approx(0.6)


def test_refusals_name_their_cause(library):
    for arguments, cause in [
        ((60,), "runs from 0 to 60.000 s"),
        ((-1,), "outside"),
        ((float("nan"),), "outside"),
        ((5, 2), "must end after"),
        ((0, None, 0), "apart"),
    ]:
        with pytest.raises(InputError, match=cause):
            library.lecture("a").trajectory(*arguments)
    with pytest.raises(InputError, match="no track yet"):
        library.lecture("d").position(1)


def test_every_format_holds_the_same(library):
    table = library.lecture("a").trajectory(25, 27)
    frame = table.to_frame()
    assert (len(frame), frame.x.isna().sum(), frame.x.dtype) == (20, 10, float)
    for format, read in {"csv": pd.read_csv, "parquet": pd.read_parquet}.items():
        pd.testing.assert_frame_equal(read(io.BytesIO(written(table, format))), frame)
    assert json.loads(written(table, "json")) == table.to_dicts()
    assert written(table, "table").split()[:9] == b"frame time state x y w h score 250".split()


def test_an_empty_answer_keeps_its_columns(library):
    frame = library.select(course="none").videos().to_frame()
    assert frame.empty and frame.recorded_at.dtype.kind == "M"


def test_names_stay_text(library):
    add_lecture(library.archive, "e", STILL, name="=cmd()\x1b[2J.mp4")
    assert b",'=cmd()" in written(library.select().videos(), "csv")
    assert b"\x1b" not in written(library.select().videos(), "table")


def test_a_track_of_one_frame(library):
    arrays = ("time", "state", "xywh", "score", "shot", "panning")
    add_lecture(library.archive, "e", replace(STILL, **{a: getattr(STILL, a)[:1] for a in arrays}))
    assert len(library.lecture("e").trajectory()) == 1
    assert library.lecture("e").position(0).state == "observed"
