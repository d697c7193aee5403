import numpy as np
import pytest
from pytest import approx

from lectrack import api
from lectrack.analytics import Floor, Layout, summarise
from lectrack.formats.parquet import from_parquet, to_parquet
from lectrack.queries import Library
from lectrack.queries.selection import NO_ZONES
from lectrack.storage.rooms import RoomProfile
from lectrack.trajectory import State
from lectrack.video.footage import as_footage
from tests.footage.cameras import film_twice
from tests.media import write_video
from tests.queries.lectures import add_lecture
from tests.scripts import Script
from tests.storage.servers import archive  # noqa: F401

THIRDS = {
    name: ((left, 0.6), (right, 0.6), (right, 1), (left, 1))
    for name, left, right in (("door", 0, 0.36), ("board", 0.36, 0.58), ("desk", 0.58, 1))
}
FLOOR = Floor(((0.05, 0.75), (0.95, 0.75), (1, 1), (0, 1)), 8, 2)


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    pairs = film_twice(tmp_path_factory.mktemp("cameras"), 21)
    return [(path, api.register(as_footage(path), track)) for path, track in pairs]


@pytest.fixture
def library(archive):  # noqa: F811
    with Library(archive.settings) as opened:
        yield opened


def assert_alike(library):
    for floor in (None, FLOOR):
        library.save_room("Hall", RoomProfile(zones=THIRDS, floor=floor))
        (fixed,), (moving,) = (library.select(it).summaries() for it in ("fixed", "moving"))
        assert (moving.unit, moving.setup) == ("m" if floor else "frame", fixed.setup)
        assert moving.distance == approx(fixed.distance, rel=0.1)
        assert moving.measured_seconds > 0.9 * moving.in_view_seconds
    fixed, moving = (library.select(it).zones() for it in ("fixed", "moving"))
    assert [it.seconds for it in moving] == approx([it.seconds for it in fixed], rel=0.05)
    assert sum(it.share for it in moving) == approx(1, abs=1e-3)


def test_a_camera_that_pans_and_zooms_gives_the_fixed_cameras_figures(library, filmed):
    assert [track.panorama.fixed for _, track in filmed] == [True, False]
    for path, track in filmed:
        add_lecture(library.archive, path.stem, track, room="Hall", uri=str(path))
    assert_alike(library)


@pytest.mark.slow
def test_the_same_with_the_real_tracker(library, tmp_path):
    for path, _ in film_twice(tmp_path, 48):
        track = api.register(as_footage(path), api.track(path))
        add_lecture(library.archive, path.stem, track, room="Hall", uri=str(path))
    assert_alike(library)


@pytest.mark.slow
def test_nearly_all_of_a_real_lecture_with_pans_and_cuts_is_measured(shared):
    path = shared / "bench/clips/lecture-cuts.mp4"
    found = summarise(api.register(as_footage(path), api.track(path)), Layout())
    assert found.measured_seconds > 0.9 * found.in_view_seconds > 2 * found.panning_seconds


def test_the_panorama_is_stored_with_the_track(filmed):
    track = filmed[1][1]
    again = from_parquet(to_parquet(track)).panorama
    assert np.array_equal(again.poses, track.panorama.poses, equal_nan=True)


def other_room(path, rooms):
    """A shot of five seconds in each of some rooms, which are random patterns."""
    script, pictures = Script(0.5, size=(320, 180)), []
    for seed in rooms:
        script.stand(5).away(0.5, State.CUT)
        cells = np.random.default_rng(seed).integers(60, 200, (18, 32, 3), np.uint8)
        pictures += [cells.repeat(10, 0).repeat(10, 1)] * 50 + [
            np.zeros((180, 320, 3), np.uint8)
        ] * 5
    return api.register(as_footage(write_video(path, pictures, rate=10)), script.done())


def test_another_cameras_shots_are_left_out(tmp_path):
    found = summarise(other_room(tmp_path / "a.mp4", [1, 2, 1]), Layout())
    assert (found.in_view_seconds, found.placed_seconds) == approx((15, 10))


def test_drawings_stay_with_their_set_up_and_outlive_its_first_lecture(library, filmed, tmp_path):
    for path, track in filmed:
        add_lecture(library.archive, path.stem, track, room="Hall", uri=str(path))
    add_lecture(library.archive, "other", other_room(tmp_path / "a.mp4", [1]), room="Hall")
    (first, _), counts = zip(*library.setups("Hall").items(), strict=True)
    library.save_room("Hall", RoomProfile(zones=THIRDS), first)
    zones = library.select().zones("board")
    assert (counts, len(zones), zones.notes) == ((2, 1), 2, (f"{NO_ZONES}: 1",))

    before = library.lecture("moving").position(10)
    library.archive.delete("fixed")
    add_lecture(library.archive, "later", filmed[1][1], room="Hall")
    assert library.lecture("later").position(10).room_x == approx(before.room_x, abs=0.005)
    assert library.setups("Hall")[first] == 2


def test_a_stop_has_its_place_and_zone(library):
    add_lecture(
        library.archive, "a", Script(0.2).stand(9).walk(4, 0.7).stand(9).done(), room="Hall"
    )
    library.save_room("Hall", RoomProfile(zones=THIRDS))
    found = [(it.room_x, it.room_y, it.zones) for it in library.lecture("a").moves()]
    assert found == [(0.2, 0.8, "door"), (None, None, None), (0.7, 0.8, "desk")]
