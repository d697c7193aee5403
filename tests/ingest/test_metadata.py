"""Manifests, path patterns, dates and room profiles, as people save and type them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.errors import InputError
from lectrack.ingest.dates import parse_time
from lectrack.ingest.lectures import FoundLecture
from lectrack.ingest.manifest import Manifest, Metadata
from lectrack.ingest.metadata import Describer
from lectrack.ingest.path_pattern import PathPattern
from lectrack.ingest.recordings import Recording
from lectrack.ingest.room_file import import_rooms, read_rooms
from lectrack.settings import load_settings
from lectrack.storage.rooms import RoomProfile, load_room, save_room

WHEN = datetime(2024, 2, 13, 9, 15)
SAID = Metadata("CS 101", "Hörsaal 1", "Teacher A", WHEN)
CLEAN = "file,course,room,teacher,date,time\ncs/a.mp4,CS 101,Hörsaal 1,Teacher A,2024-02-13,09:15\n"
ROOMS = """
["Hall A"]
stage = [[0.1, 0.5], [0.9, 0.5], [0.9, 0.9]]
ignore = [[[0, 0.9], [1, 0.9], [1, 1]]]
zones.Board = [[0, 0], [0.5, 0], [0.5, 1]]
floor = { corners = [[0.1, 0.9], [0.9, 0.9], [0.8, 0.6], [0.2, 0.6]], width = 8, depth = 3 }
"""


def described(archive, uris, **settings):
    lectures, problems = [FoundLecture.lone(Recording(uri, "1 1", 0)) for uri in uris], []
    found = Describer(load_settings(**settings)).describe(
        archive.catalog, lectures, problems.append
    )
    return {lecture.uri: said for lecture, said in found.items()}, problems


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "Spring timetable;;\n;;\n" + CLEAN.replace(",", " ; ") + ";;;;;\n\n",
        CLEAN.replace("file,course", "File Name,COURSE").replace("teacher", "Lecturer"),
        CLEAN.replace("cs/a.mp4", "CS\\A").replace("ö", "o\u0308"),
        CLEAN.replace("date,time", "Recording time").replace("13,09", "13 09"),
        CLEAN.replace("time\n", "time,notes\n") + ",CS 102,,,,\n" + CLEAN.splitlines()[1],
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(saved, text):
    manifest = Manifest(saved(text), None, None)
    assert manifest.entry("/archive/cs/a.mp4").metadata == SAID
    assert manifest.entry("/archive/physics/a.mp4") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2024-02-13", "01/02/2024"), "line 2: '01/02/2024' could have its day"),
        (CLEAN.replace("09:15", "TBA"), "line 2: .* is not a date"),
        (CLEAN.replace("09:15", "22:00-01:00"), "line 2: .* could be a range or have a UTC offset"),
        (CLEAN.replace("Teacher A", "A, B"), "line 2: has 7 cells"),
        (CLEAN.replace("2024-02-13", "31/02/2024"), "line 2: .* is not a date"),
        (CLEAN.replace("2024-02-13", "Feb 2024"), "line 2: .* lacks a day"),
        (CLEAN.replace("2024-02-13", ""), "line 2: the time '09:15' has no date"),
        (CLEAN + "CS/a.mp4,CS 102,,,,", "line 3: line 2 says something else"),
    ],
)
def test_a_row_that_is_in_doubt_is_told_and_the_rest_is_used(archive, saved, text, message):
    found, problems = described(
        archive, ["/cs/a.mp4", "/b.mp4"], manifest=saved(text + "\nb,Drama")
    )
    (problem,) = problems
    assert re.search(message, problem)
    assert (found.get("/cs/a.mp4", Metadata()).recorded_at, found["/b.mp4"].course) == (
        None,
        "Drama",
    )


@pytest.mark.parametrize(
    ("date", "clock"),
    [(datetime(2024, 2, 13), time(9, 14, 59, 999_000)), (WHEN, None), ("13.02.2024", "9:15-10:45")],
)
def test_a_workbook_reads_as_its_csv_does(tmp_path, date, clock):
    book = openpyxl.Workbook()
    for row in (
        ["Spring"],
        [],
        CLEAN.split()[0].split(","),
        ["cs/a.mp4", "CS 101", "Hörsaal\n1", "Teacher A", date, clock],
    ):
        book.active.append(row)
    book.save(path := tmp_path / "timetable.xlsx")
    entry = Manifest(path, None, None).entry("/cs/a.mp4")
    assert (entry.line, entry.metadata) == (4, SAID)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="not a readable workbook"):
        Manifest(path, None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("teacher", "teachr"), "no column teacher; rename 'teachr'"),
        (CLEAN.replace("file", "datei"), "no file"),
        (CLEAN.encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_a_manifest_that_is_in_doubt_says_where_and_why(saved, text, message):
    with pytest.raises(InputError, match=message):
        Manifest(saved(text), None, None)


@pytest.mark.parametrize(("other", "month"), [("13/02/2024", 2), ("02/13/2024", 1)])
def test_one_plain_date_settles_the_order_of_a_whole_column(saved, other, month):
    manifest = Manifest(saved(f"file,date\na,01/02/2024\nb,{other}\n"), None, None)
    assert manifest.entry("a.mp4").metadata.recorded_at.month == month


@pytest.mark.parametrize(
    ("date", "clock"),
    [
        ("13.02.2024", "9.15"),
        ("13.2.24 09.15", ""),
        ("2/13/24", "9:15 AM"),
        ("13 Feb 2024", "9h15"),
        ("Tuesday, February 13, 2024", "0915"),
        ("13-Feb-24", "09:15:00"),
        ("20240213", "091500"),
        ("2024/02/13 00:00:00", "09:15"),
        ("45335,385416667", ""),
        ("45335", "0.385416667"),
        ("2024-02-13T08:15:00Z", ""),
        ("2024-02-13T03:15-05:00", ""),
        ("2024-02-13 03:15:00-05:00", ""),
        ("2024-02-13", "10:15+02:00"),
        ("2024-02-13", "9:15-10:45"),
        ("2024-02-13", "09:15-10:00"),
        ("2024-02-13", "09:15:00-10:45:00"),
        ("2024-02-13", "0915-1045"),
        ("2024-02-13", "9:15-1:00 PM"),
        ("2024-02-13", "9:15 a.m. to 11"),
        ("13.02.2024 9.15 – 10.45", ""),
        ("2024-02-13 09:15-11:00", ""),
    ],
)
def test_spellings_of_one_time(date, clock):
    assert parse_time(date, clock, None, ZoneInfo("Europe/Berlin")) == WHEN


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2069, 12, 31)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%Y-%m-%d", "%d %B %Y", "%b %d, %Y"]),
    st.sampled_from(["%H:%M", "%I:%M %p", "%H%M"]),
)
def test_any_time_survives_being_spelled(when, date, clock):
    read = parse_time(when.strftime(date), when.strftime(clock), not date.startswith("%m"), None)
    assert read == when.replace(second=0, microsecond=0)


@given(st.integers(7 * 4, 19 * 4), st.integers(2, 16), st.sampled_from(["%H:%M", "%I:%M %p"]))
def test_a_range_gives_its_start(quarter, quarters, spelling):
    start, end = (
        datetime(2024, 2, 13) + timedelta(minutes=15 * n) for n in (quarter, quarter + quarters)
    )
    for dash in ("-", " – "):
        assert (
            parse_time("13.2.2024", f"{start:{spelling}}{dash}{end:{spelling}}", None, None)
            == start
        )


def test_an_offset_that_no_class_could_end_at_is_an_offset():
    assert parse_time("2024-02-13", "14:00-05:00", None, UTC) == datetime(2024, 2, 13, 19)


@given(st.text("0123456789/.-:, TZ+apmFeb", max_size=24), st.text("0123456789.:h apm", max_size=8))
def test_any_text_is_a_likely_time_or_a_clear_error(date, clock):
    with suppress(InputError):
        assert 1970 <= parse_time(date, clock, None, None).year <= 2100


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("{course}/{room}/{date}_{time}", "/x/CS 101/Hall/2024-02-13_09-15.mp4"),
        ("{Course}\\{room}\\{date}T{time}.mp4", "s3://b/CS 101/Hall/20240213T091500.MP4"),
        ("{room}/{date}/{time} {course} - *", "/x/Hall/2024/02/13/09.15 CS 101 - part 1.mkv"),
        ("{course}_{room}_{date}_{time}*", "/x/CS 101_Hall_13.02.2024_0915 (1).mp4"),
        (
            "{course}/{room}/{date} at {time}_*",
            "/CS 101/Hall/Tuesday, February 13, 2024 at 9_15_00 AM_x.mp4",
        ),
        ("{course}/{room}/{date} {time}*", "/CS 101/Hall/13-Feb-2024 0915-1045.mp4"),
        ("{course}/{room}/{date}-{time:utc}", "/CS 101/Hall/20240213-081500.mp4"),
    ],
)
def test_a_path_pattern_finds_its_fields(pattern, path):
    fields = PathPattern(pattern).fields(path)
    assert Metadata.parse(fields, None, ZoneInfo("Europe/Berlin")) == Metadata(
        "CS 101", "Hall", None, WHEN
    )
    assert PathPattern(pattern).fields("/x/lecture.mp4") is None


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{cours}/*", r"use \{course\}"),
        ("{room}/{room}", "twice"),
        ("{room/*", "brace"),
        ("{time}", "needs a field"),
        ("{room}" + "a*" * 20, "open fields"),
    ],
)
def test_a_wrong_pattern_says_how(pattern, message):
    with pytest.raises(InputError, match=message):
        PathPattern(pattern)


@given(st.text("{}*/\\.()[a", max_size=10))
def test_what_a_pattern_holds_besides_fields_is_plain_text(before):
    with suppress(InputError):
        found = PathPattern(before + "/{room}/x").fields(f"/{before}/Hall/x.mp4")
        assert found == {"room": "Hall"}


def test_the_manifest_overrules_the_pattern_and_a_row_must_fit_one_folder(archive, saved):
    manifest, rooms = saved("file,room\na,hall a\nb,Lab\n"), saved(ROOMS, "rooms.toml")
    uris = ["/cs/x/a.mp4", "/cs/y/b.mp4", "/cs/z/b.mp4"]
    found, problems = described(
        archive, uris, manifest=manifest, rooms=rooms, path_pattern="{course}/{room}/*"
    )
    assert [(found[uri].course, found[uri].room) for uri in uris[:2]] == [
        ("cs", "Hall A"),
        ("cs", "y"),
    ]
    assert len(problems) == 1
    assert "line 3: fits both" in problems[0]


def test_a_rooms_file_reads_the_same_from_notepad(saved):
    clean = read_rooms(saved(ROOMS))
    assert clean["Hall A"].floor.width == 8
    assert list(clean["Hall A"].zones) == ["Board"]
    typed = ROOMS.replace("stage", "Stage").replace("width", "Width").replace("\n", "\r\n")
    assert read_rooms(saved("\ufeff" + typed)) == clean


@pytest.mark.parametrize(
    ("wrong", "right", "message"),
    [
        ("stages", "stage", "room Hall A: unknown key 'stages'; did you mean stage"),
        ("[640, 0.5]", "[0.1, 0.5]", "stage.0.0: .* fractions of the frame"),
        ("[0,1, 0,5]", "[0.1, 0.5]", r"stage.0: .*three or more \[x, y\]"),
        ("width = 8,5", "width = 8", "line 6"),
        ("B" * 101, "Board", "100 characters or less"),
        ("width = 0", "width = 8", "room Hall A: .*floor.*metres"),
        ("", '["Hall A"]', "below a room's name"),
    ],
)
def test_a_wrong_rooms_file_says_where(saved, wrong, right, message):
    with pytest.raises(InputError, match=message):
        read_rooms(saved(ROOMS.replace(right, wrong)))


def test_what_was_drawn_stays_until_the_file_is_edited(archive, saved):
    with archive.catalog.write() as session:
        import_rooms(session, read_rooms(saved(ROOMS)))
        save_room(session, "Hall A", RoomProfile())
        import_rooms(session, read_rooms(saved(ROOMS)))
        assert load_room(session, "Hall A") == RoomProfile()
        import_rooms(session, read_rooms(saved(ROOMS.replace("Board", "Desk"))))
        assert list(load_room(session, "Hall A").zones) == ["Desk"]
