import pytest
from pytest import approx

from lectrack.analytics import Floor
from lectrack.errors import InputError
from lectrack.queries import Selection
from lectrack.queries.selection import OTHER_SETUPS
from lectrack.storage.rooms import RoomProfile
from lectrack.storage.tables import Video
from tests.queries.lectures import LEFT, STILL, add_lecture

pytestmark = pytest.mark.usefixtures("any_catalog")


def ids(table):
    return "".join(row.video for row in table)


def test_filters(library):
    for parts, expected in [
        ({}, "dcba"),
        ({"course": "Physics", "teacher": "Bo"}, "b"),
        ({"room": "Hall", "state": "done"}, "ba"),
        ({"state": "failed"}, "d"),
        ({"since": "2024-03-10", "until": "2024-04-01"}, "cb"),
        ({"video": "b.mp4"}, "b"),
        ({"search": "übung BO"}, "c"),
        ({"search": "100%"}, "c"),
        ({"search": "%"}, ""),
        ({"search": "_"}, ""),
        ({"search": "(.*"}, ""),
        ({"course": "' OR 1=1 --"}, ""),
    ]:
        chosen = library.select(**parts)
        assert (ids(chosen.videos()), chosen.count()) == (expected, len(expected)), parts


def test_a_wrong_filter_is_named(library):
    for parts in ({"since": "1/2/2024"}, {"state": "lost"}, {"corse": "Physics"}):
        with pytest.raises(InputError, match=next(iter(parts))):
            library.select(**parts)


def test_pages_and_orders(library):
    first, second = (library.select().videos("name", 3, offset) for offset in (0, 3))
    assert (ids(first), first.more, ids(second), second.more) == ("abc", True, "d", False)
    assert ids(library.select().videos("least_in_view")) == "abcd"
    assert ids(library.select().videos("most_uncertain", 1)) == "a"


def test_a_video_without_a_result_has_no_figures(library):
    (row,) = library.select("d").videos()
    assert (row.state, row.cause, row.in_view) == ("failed", "the file is empty", None)


def test_absences(library):
    own = library.select("a").absences()
    assert [(r.cause, r.start, r.end) for r in own] == [("out_of_view", 26, 38), ("cut", 46, 50)]
    assert [row.seconds for row in library.select().absences(2.5)] == [12, 4]
    assert sorted(ids(library.select().absences(cause="occluded"))) == ["b", "c"]


def test_trends_weigh_each_second_the_same(library):
    physics, other = library.select().trends("course")
    assert (physics.group, physics.lectures, other.lectures) == ("Physics", 2, 1)
    assert (physics.in_view, physics.cut, physics.exits_per_hour) == approx((62 / 80, 0.05, 45))
    assert physics.widths_per_minute == approx(0.6 / 62 * 60, abs=0.001)
    assert physics.metres_per_minute is None


def test_groups(library):
    for by, expected in {
        "all": {"all": 3},
        "room": {"Hall": 2, None: 1},
        "day": {"2024-03-04": 1, "2024-03-10": 1, "2024-04-01": 1},
        "week": {"2024-03-04": 2, "2024-04-01": 1},
        "month": {"2024-03": 2, "2024-04": 1},
    }.items():
        assert {row.group: row.lectures for row in library.select().trends(by)} == expected
    assert not library.select(course="none").trends("all")


def test_figures_follow_a_change_of_zones_floor_or_room(library):
    library.save_room("Hall", LEFT)
    zones = {row.video: (row.seconds, row.visits) for row in library.select().zones("left")}
    assert zones == {"a": (approx(31, abs=0.11), 2), "b": (0, 0)}
    (hall,) = library.select().zone_trends("room")
    assert (hall.group, hall.lectures, hall.share) == ("Hall", 2, approx(0.5, abs=0.002))

    library.save_room("Hall", RoomProfile(floor=Floor(((0, 0), (1, 0), (1, 1), (0, 1)), 10, 5)))
    (walker,) = library.select("a").summaries()
    assert (walker.unit, walker.distance) == ("m", approx(6, abs=0.01))
    assert not library.select().zones()

    library.describe(library.lecture("a"), room="")
    assert library.select("a").summaries()[0].unit == "frame"


def test_outdated_figures_are_never_given(library):
    library.save_room("Hall", LEFT)
    hasty = Selection(library.archive, library.select().filter, wait=False)
    assert (sorted(hasty.outdated()), ids(hasty.summaries())) == (["a", "b"], "c")


def test_a_lost_track_does_not_stop_the_others(library, caplog):
    library.archive.store.remove(library.lecture("b").run.track_key)
    library.save_room("Hall", LEFT)
    assert ids(library.select().summaries()) == "ca"
    assert "video=b is left out" in caplog.text


def test_an_overwritten_recording_is_found_only_by_name(library):
    with library.archive.catalog.write() as session:
        session.get(Video, "b").uri = None
    assert (ids(library.select().summaries()), ids(library.select("b").videos())) == ("ca", "b")


def test_heat_adds_up_within_one_camera_set_up_only(library):
    add_lecture(library.archive, "e", STILL, teacher="Bo", room="Hall")
    heat = library.select(teacher="Bo").heat()
    assert [(c.x, c.y, c.seconds) for c in heat if c.seconds] == [approx((0.7, 0.8, 36), abs=0.03)]
    assert heat.notes == (f"{OTHER_SETUPS}: 1",)
    assert [row.entropy is None for row in library.select().trends("teacher")] == [False, True]


def test_rooms(library):
    library.save_room("Annex", LEFT)
    found = [(room.name, room.lectures, room.zones, room.latest) for room in library.rooms()]
    assert found == [("Annex", 0, 1, None), ("Hall", 3, 0, "b")]
    assert library.names("teacher") == ["Ada", "Bo"]
