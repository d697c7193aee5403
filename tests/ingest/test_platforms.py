"""One lecture for each class, however its platform lays the files out."""

import hashlib
import shutil
from datetime import datetime
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lectrack.formats.exports import EXPORT_MARK
from lectrack.ingest import recordings
from lectrack.ingest.files import local_footage
from lectrack.ingest.platforms import find_lectures
from lectrack.jobs.discovery import begin_night
from lectrack.jobs.requests import resubmit
from lectrack.queries import Library
from lectrack.settings import load_settings
from lectrack.storage.objects import open_store
from tests.ingest.packages import package, put
from tests.storage.rows import finish, take
from tests.storage.servers import on

TRACKS = {"cam.mp4": ("presenter/source", "camera"), "vga.mp4": ("presentation/source", "slides")}
ZOOM = "GMT20261102-091500_Recording"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def night(archive, root):
    """Searches the archive, gives every job a result, and returns the night and the lectures."""

    def run(source=root, **given):
        wanted = load_settings(timezone=ZoneInfo("Europe/Berlin"), quiet_seconds=0, **given)
        begun = begin_night(archive, [str(source)], wanted)
        while lease := take(archive):
            finish(archive, lease)
        with Library() as library:
            return begun, list(library.select().videos("oldest"))

    return run


def id_of(content):
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def views(archive, row):
    footage = local_footage(archive, archive.find(row.video))
    return [[(part.path.name, part.start) for part in view.parts] for view in footage]


@pytest.mark.usefixtures("any_catalog")
def test_a_package_is_one_lecture_of_its_latest_version(archive, root, night, monkeypatch):
    package(root / "org/p/2", TRACKS | {"web.mp4": ("presenter/delivery", "small")}, room="Hall Z")
    first, (row,) = night()
    assert (first.queued, row.video, row.name, row.course) == (
        1,
        id_of("camera"),
        "Waves 1/2",
        "Physics",
    )
    assert (row.teacher, row.recorded_at, row.dated) == (
        "Teacher A",
        datetime(2026, 11, 2, 9, 15),
        True,
    )

    read = recordings.read
    monkeypatch.setattr(recordings, "read", lambda uri, *it: read(uri.replace(".mp4", ".no"), *it))
    package(root / "org/p/10", TRACKS, teachers=("Teacher A", "Teacher B"))
    second, (row,) = night()
    assert (second.queued, second.problems, row.room, row.teacher) == (
        0,
        [],
        "Hall A",
        "Teacher A; Teacher B",
    )
    assert row.source == str(root / "org/p/10/cam.mp4")

    monkeypatch.setattr(recordings, "read", pytest.fail)
    assert night()[1] == [row]


def test_a_new_recording_in_a_package_takes_the_old_ones_place(archive, root, night):
    package(root / "org/p/0", TRACKS)
    night()
    shutil.rmtree(root / "org/p/0")
    package(root / "org/p/1", {"new.mp4": ("presenter/source", "again")})
    assert [row.video for row in night()[1]] == [id_of("again")]
    archive.delete(id_of("again"))
    assert (night()[1], archive.store.keys("videos")) == ([], [])


def test_parts_lie_in_the_smils_order_and_a_good_copy_mends_one(archive, root, night):
    tracks = {name: ("presenter/source", name) for name in ("a.mp4", "b.mp4", "mic.flac")}
    folder = package(root / "org/p/0", tracks, starts={"b": 0, "a": 20})
    (row,) = night()[1]
    assert views(archive, row) == [[("b.mp4", 0), ("a.mp4", 20)], [("mic.flac", None)]]
    put(folder / "a.mp4", "mended")
    (new,) = resubmit(archive, [row.video])
    assert (
        [(it.video, it.course) for it in night()[1]]
        == [(new, "Physics")]
        != [(row.video, "Physics")]
    )


@pytest.mark.parametrize(
    ("name", "content", "lost"),
    [
        ("e.xml", "<dublincore><title>cut sho", "room"),
        (
            "e.xml",
            '<!DOCTYPE d [<!ENTITY x SYSTEM "file:///etc/hostname">]><dublincore>&x;</dublincore>',
            "room",
        ),
        ("s.xml", "<rss/>", "course"),
        ("manifest.xml", "", "course"),
        ("s.xml", "<dublincore>" + " " * 5_000_000 + "</dublincore>", "course"),
    ],
    ids=["broken", "entities", "unknown", "empty", "vast"],
)
def test_a_faulty_sidecar_costs_its_metadata_and_is_named_once(root, night, name, content, lost):
    put(package(root / "org/p/0", TRACKS) / name, content)
    begun, (row,) = night()
    assert ([name in problem for problem in begun.problems], getattr(row, lost)) == ([True], None)
    assert night()[0].problems == []


def test_no_sidecar_names_a_file_outside_its_folder(archive, root, night):
    put(root / "org/secret.xml", "<dublincore><title>Secret</title></dublincore>")
    manifest = package(root / "org/p/0", TRACKS) / "manifest.xml"
    put(manifest, manifest.read_text().replace('id="s"', 'id="../../secret"'))
    begun, (row,) = night()
    assert (row.course, "is missing" in begun.problems[0]) == (None, True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["manifest.xml", "e.xml", "m.xml"]),
    st.floats(0, 1),
    st.text('<>/"=&09a:', max_size=6),
)
def test_no_edit_of_a_sidecar_loses_the_lecture(root, name, where, text):
    path = package(root / "org/p/0", TRACKS, starts={"cam": 1}) / name
    at = int(where * len(whole := path.read_text()))
    put(path, whole[:at] + text + whole[at + 3 :])
    assert find_lectures([str(root)], load_settings(), {}, pytest.fail)


def test_a_numbered_folder_of_something_else_holds_lone_files(root, night):
    for name in ("a.mp4", "b.mp4"):
        put(root / "cs/2026" / name, name)
    put(root / "cs/2026/manifest.xml", "<manifest/>")
    assert sorted(row.name for row in night()[1]) == ["a.mp4", "b.mp4"]


@pytest.mark.parametrize("service", [on("minio")])
def test_a_package_in_a_bucket(archive, root, night, service, request, monkeypatch):
    for name, value in request.getfixturevalue(service).settings.items():
        if name != "LECTRACK_STORE_URL":
            monkeypatch.setenv(name, value)
    bucket = open_store(source := f"s3://b{uuid4().hex}", load_settings())
    for version, room in ((9, "Hall Z"), (10, "Hall A")):
        for path in package(root / f"org/p/{version}", TRACKS, room).iterdir():
            bucket.put(path.relative_to(root).as_posix(), path.read_bytes())
    with Library() as library:
        begin_night(library.archive, [source], load_settings(quiet_seconds=0))
        (row,) = library.select().videos()
        assert (row.room, views(library.archive, row)) == (
            "Hall A",
            [[("cam.mp4", None)], [("vga.mp4", None)]],
        )


def test_zooms_gallery_is_never_read_once_there_is_a_speaker_view(archive, root, night):
    gallery = put(root / f"Stats/{ZOOM}_gvo_1280x720.mp4", "gallery")
    night()
    speaker = put(root / f"Stats/{ZOOM}_avo_1280x720.mp4", "speaker")
    put(root / f"Stats/{ZOOM}_as_960x540.mp4", "screen")
    (row,) = night(path_pattern="{course}/GMT{date}-{time}_*")[1]
    assert (row.video, row.course, row.recorded_at) == (
        id_of("speaker"),
        "Stats",
        datetime(2026, 11, 2, 10, 15),
    )
    assert gallery.name not in str(views(archive, row))
    assert night(gallery)[1] == [row]
    speaker.unlink()
    begun, rows = night()
    assert (begun.queued, rows) == (0, [row])


def test_teams_several_patterns_and_what_is_left_out(root, night):
    put(root / "teams/Law/Law-20261104_140312-Meeting Recording.mp4", "a")
    put(root / "other/5 Nov 2026/hall a.mp4", "b")
    put(root / "other/6 Nov 2026/Hall  A.mp4", "c")
    for name in ("other/Drafts/d.mp4", "e.avi", "a.reframed.mp4"):
        put(root / name, name)
    put(root / "renamed.mp4", f"moov {EXPORT_MARK}")
    rows = night(
        path_pattern=["teams/{course}/*", "{date}/{room}"], include="*.mp4", exclude=["drafts"]
    )[1]
    assert [(row.course, row.room, str(row.recorded_at)) for row in rows] == [
        ("Law", None, "2026-11-04 14:03:12"),
        (None, "hall a", "2026-11-05 00:00:00"),
        (None, "hall a", "2026-11-06 00:00:00"),
    ]


def test_a_manifest_joins_files_and_parts_them_again(archive, root, night, tmp_path):
    for name in ("a", "b", "s"):
        put(root / f"{name}.mp4", name)
    assert len(night()[1]) == 3
    manifest = put(
        tmp_path / "m.csv",
        "file,Lecture ID,view,date,time\nb,w1,camera,2026-11-02,10:00\n"
        "a,W1,camera,2026-11-02,9:15\ns,w1,slides,2026-11-02,9:15\n",
    )
    (row,) = night(manifest=manifest)[1]
    assert views(archive, row) == [[("a.mp4", None), ("b.mp4", 2700)], [("s.mp4", None)]]
    assert night()[1] == night(root / "b.mp4")[1] == [row]
    put(manifest, "file,lecture_id,course\na,1,Law\nb,2,Law\ns,2,Art\n")
    assert "differ in their course" in night(manifest=manifest)[0].problems[0]
    put(manifest, "file,lecture_id\na,1\nb,2\ns,3\n")
    assert sorted(it.video for it in night(manifest=manifest)[1]) == sorted(map(id_of, "abs"))
