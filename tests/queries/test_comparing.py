"""Groups, the manifest's own columns, names, and filters that fail closed."""

import statistics
from pathlib import Path

import pytest
from pytest import approx

from lectrack.analytics import Floor
from lectrack.errors import InputError
from lectrack.ingest.intake import Intake
from lectrack.jobs.queue import JobQueue
from lectrack.queries import Library, columns
from lectrack.settings import load_settings
from lectrack.storage.rooms import RoomProfile
from tests.flows.lectures import record
from tests.queries.lectures import STILL, WALKER, add_lecture
from tests.storage.rows import finish, take

pytestmark = pytest.mark.usefixtures("any_catalog")


def ids(table):
    return "".join(row.video for row in table)


def test_two_keys_are_both_kept_and_named(library):
    for table in (
        library.select().trends("teacher", "week"),
        library.select().trends(["teacher", "week"]),
    ):
        assert [(row.group, row.teacher, row.week, row.lectures) for row in table] == [
            ("Ada", "Ada", "2024-03-04", 1),
            ("Bo", "Bo", "2024-03-04", 1),
            ("Bo", "Bo", "2024-04-01", 1),
        ]
    assert list(table.to_frame())[:4] == ["group", "teacher", "week", "lectures"]
    for by, cause in {
        ("day", "room", "course"): "2 keys at most",
        ("lecturer",): "choose from",
    }.items():
        with pytest.raises(InputError, match=cause):
            library.select().trends(by)


def test_the_spread_is_the_standard_deviation_between_lectures(library):
    physics, alone = library.select().trends("course")
    assert physics.in_view_sd == approx(statistics.stdev([44 / 60, 18 / 20]), abs=1e-4)
    assert physics.exits_per_hour_sd == approx(statistics.stdev([60, 0]), abs=1e-3)
    assert (alone.in_view_sd, physics.metres_per_minute_sd) == (None, None)
    causes = ("in_view", "out_of_view", "occluded", "cut", "absent", "damaged")
    assert sum(getattr(physics, cause) for cause in causes) == approx(1)


def test_a_column_never_mixes_metres_and_widths(library):
    add_lecture(library.archive, "e", WALKER, "2024-05-01")
    library.save_room("Hall", RoomProfile(floor=Floor(((0, 0), (1, 0), (1, 1), (0, 1)), 10, 5)))
    found = {
        row.video: (row.distance, row.metres, row.widths) for row in library.select().summaries()
    }
    assert (found["a"], found["e"]) == ((6, 6, None), (None, None, 0.6))
    assert library.select("e").summaries()[0].distance == 0.6


def test_figures_follow_a_change_of_the_thresholds(library):
    assert library.select("a").summaries()[0].stops == 4
    with Library(load_settings(stop_seconds=9)) as stricter:
        assert stricter.select("a").summaries()[0].stops == 3


def night(archive, folder, manifest):
    (folder / "m.csv").write_text(manifest)
    intake = Intake(archive, load_settings(manifest=folder / "m.csv"), pytest.fail)
    list(intake.take(intake.find([str(folder)])))
    return intake.video_ids.values()


def test_the_manifests_own_columns_filter_and_group(archive, tmp_path):
    for name in "abc":
        record(tmp_path / f"{name}.mp4")
    manifest = "file,course,Study Cohort,state\na,X,Group A,NY\nb,X,group a,\nc,X,,\n"
    for video_id in night(archive, tmp_path, manifest):
        JobQueue(archive).retry(video_id)
        finish(archive, take(archive, [video_id]))
    with Library(archive.settings) as library:
        found = [(it.study_cohort, it.lectures) for it in library.select().trends("study_cohort")]
        assert found == [("Group A", 2), (None, 1)]
        filters = {"study_cohort": "GROUP A"}, {"study_cohort": None}, {"manifest_state": "NY"}
        assert [library.select(**it).count() for it in filters] == [2, 1, 1]
        night(archive, tmp_path, manifest.replace("c,X,,", "c,X,B,"))
        assert library.names("study_cohort") == ["B", "Group A"]


def test_an_edit_wins_over_the_manifest_until_it_is_cleared(archive, tmp_path):
    record(tmp_path / "a.mp4")
    manifest = "file,course,room,date\na,Physics,Hall A,2024-03-04 10:15\n"
    night(archive, tmp_path, manifest)
    with Library(archive.settings) as library:

        def after_a_night(**details):
            library.describe(library.lecture("a.mp4"), **details)
            night(archive, tmp_path, manifest)
            video = library.lecture("a.mp4").video
            return video.course, f"{video.recorded_at:%d %H:%M}", video.dated

        assert after_a_night(course="Optics", recorded_at="2024-03-05T09:00") == (
            "Optics",
            "05 09:00",
            True,
        )
        assert after_a_night(course="") == ("Physics", "05 09:00", True)
        assert after_a_night(recorded_at=None) == ("Physics", "04 10:15", True)
        with pytest.raises(InputError, match="is no time"):
            after_a_night(recorded_at="tomorrow")


def test_filters_fail_closed(library):
    add_lecture(library.archive, "e", STILL)
    unnamed = library.select().trends("teacher")[-1]
    for name in (unnamed.group, "-"):
        assert ids(library.select(teacher=name).summaries()) == "e"
    for parts in (
        {"lecturer": "Ada"},
        {"teacher": ""},
        {"course": " "},
        {"video": ""},
        {"since": ""},
    ):
        with pytest.raises(InputError, match=next(iter(parts))):
            library.select(**parts)
    assert not library.select(teacher=";").videos()


def test_search_finds_whole_words_without_accents(library):
    add_lecture(library.archive, "e", STILL, course="Économie 12", room="Hall A", name="物理学.mp4")
    add_lecture(library.archive, "fa12ab34cd56", STILL, room="Hall B", name="x_2024-03-04.mp4")
    for search, expected in {
        "economie": "e",
        "ÉCON": "e",
        "nomie": "",
        "economie 1": "",
        "hall a economie": "e",
        "hall b x": "fa12ab34cd56",
        "物理": "e",
        "2024-03-04": "fa12ab34cd56",
        "fa12ab34": "fa12ab34cd56",
    }.items():
        assert ids(library.select(search=search).videos()) == expected, search
    assert ids(library.select(search="hall a").videos()) == "ae"


def test_names_are_sorted_naturally(library):
    names = ["école", "Ecology", "Hall", "hall 2", "Hall 10"]
    for number, name in enumerate(reversed(names)):
        add_lecture(library.archive, f"n{number}", STILL, room=name, name=name, course="N")
    chosen = library.select(course="N")
    assert library.names("room") == [it.name for it in library.rooms()] == names
    assert (
        [it.name for it in chosen.videos("name")]
        == [it.room for it in chosen.trends("room")]
        == names
    )


def test_pseudonyms_are_stable_and_leave_no_name(library):
    chosen = library.select().pseudonymised()
    tables = (
        chosen.videos(),
        chosen.summaries(),
        chosen.absences(),
        chosen.trends("teacher", "room"),
    )
    text = repr([table.values for table in tables])
    assert not [name for name in ("Ada", "Bo", "Physics", "Hall", ".mp4", "/") if name in text]
    with Library(library.archive.settings) as again:
        (row,) = again.select(teacher="ada").pseudonymised().videos()
    assert row.teacher in {group.teacher for group in tables[3]} and row.teacher.startswith(
        "Teacher "
    )


def test_a_table_shows_in_a_notebook(library):
    add_lecture(library.archive, "e", STILL, name="<b>.mp4")
    shown = library.select().videos()._repr_html_()
    assert (shown.count("<tr>"), "<th>teacher</th>" in shown, "<b>" in shown) == (6, True, False)
    assert "The first 60 of 600 rows" in library.lecture("a").trajectory()._repr_html_()


def test_the_reference_of_columns_is_up_to_date():
    assert (Path(__file__).parents[2] / "docs/columns.md").read_text() == columns.reference() + "\n"
