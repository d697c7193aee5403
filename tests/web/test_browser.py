import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

from lectrack.demo.lecture import RATE, make_lecture
from lectrack.formats.exports import save_track
from lectrack.formats.track_csv import read_track
from lectrack.queries import Library
from lectrack.queries.review import Review
from lectrack.settings import load_settings
from lectrack.storage.rooms import RoomProfile
from tests.flows.lectures import SCRIPTED, record, wait_for
from tests.queries.lectures import LEFT, PAIR, WALKER, add_lecture, film
from tests.storage.rows import job_of
from tests.web.browser import (
    click_at,
    dashboard,
    expect_box_on_the_teacher,
    shows_frame,
    wait_until_tracked,
)

pytestmark = pytest.mark.browser


def test_open_a_lecture_and_seek(page):
    page.goto("/library")
    page.get_by_label("Search").fill("ada")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 lecture found")).to_be_visible()
    page.get_by_role("link", name="a.mp4").click()
    shows_frame(page, 0)
    expect_box_on_the_teacher(page)

    lanes = page.locator("#seek").bounding_box()
    page.mouse.click(lanes["x"] + lanes["width"] * 13.05 / 60, lanes["y"] + 10)
    expect(page.locator("#clock")).to_have_text("0:13")
    expect(page.locator("#box")).not_to_have_attribute("data-frame", "0")
    assert int(page.locator("#box").get_attribute("data-frame")) == approx(130, abs=1)
    expect_box_on_the_teacher(page)

    page.get_by_role("button", name="Left the picture").click()
    shows_frame(page, 260)
    expect(page.locator("#box")).to_be_hidden()
    expect(page.locator("#status")).to_have_text("Left the picture")
    page.keyboard.press(",")
    shows_frame(page, 259)
    expect_box_on_the_teacher(page)
    page.wait_for_function("() => document.querySelector('#events img').naturalWidth === 192")


def test_the_box_keeps_step_while_playing(page):
    page.goto("/lectures/a#t=10")
    shows_frame(page, 100)
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('#box').dataset.frame > 108")
    page.keyboard.press("Space")
    expect_box_on_the_teacher(page)


def test_a_recording_that_starts_late_at_a_varying_rate(page, library, tmp_path):
    track = replace(WALKER, time=np.append(0, np.cumsum(np.resize([0.04, 0.2, 0.06], 599))))
    path = film(track, tmp_path / "e.ts", times=track.time + 100)
    add_lecture(library.archive, "e", track, uri=str(path))
    page.goto(f"/lectures/e#t={track.time[131]:.3f}")
    shows_frame(page, 131)
    expect_box_on_the_teacher(page)
    page.keyboard.press(".")
    shows_frame(page, 132)


def test_it_plays_behind_a_password(browser, library):
    login = {"username": "anyone", "password": "a long password"}
    with (
        Library(load_settings(web_password=login["password"])) as locked,
        dashboard(locked) as address,
        browser.new_context(base_url=address, http_credentials=login) as context,
    ):
        page = context.new_page()
        page.goto("/lectures/a#t=20")
        shows_frame(page, 200)
        expect_box_on_the_teacher(page)


def test_a_missing_recording_is_explained(page):
    page.goto("/lectures/b")
    expect(page.locator("#cover")).to_contain_text("no longer there")


def test_draw_a_zone(page, library):
    page.goto("/room?name=Hall")
    page.get_by_label("Name", exact=True).fill("Board <b>")
    page.get_by_role("button", name="Start drawing").click()
    for corner in [(0.6, 0.6), (0.9, 0.6), (0.9, 0.95), (0.6, 0.95)]:
        click_at(page, "#plan", *corner)
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#zone-times tbody tr")).to_contain_text(["Board <b>"])
    expect(page.locator("#zone-times tbody tr")).to_contain_text(["30 s"])
    assert library.room("Hall").zones["Board <b>"][0] == approx((0.6, 0.6), abs=0.005)

    page.get_by_role("button", name="Remove Board").click()
    wait_for(lambda: library.room("Hall") == RoomProfile(), seconds=30)


def test_mark_the_floor_and_move_a_corner_from_the_keyboard(page, library):
    page.goto("/room?name=Hall")
    page.get_by_label("Kind").select_option("floor")
    page.get_by_label("Kind").focus()
    for key in ("Tab", "4", "Tab", "2", "Enter", "Enter"):
        page.keyboard.press(key)
    for way in ("Right", "Down", "Left"):
        page.keyboard.press(f"Shift+Arrow{way}")
        page.keyboard.press("Enter")
    page.get_by_label("2 m, corner 1").press("ArrowUp")
    wait_for(lambda: (f := library.room("Hall").floor) and f.corners[0][1] < 0.5, seconds=30)
    floor = library.room("Hall").floor
    assert np.ravel(floor.corners) == approx([0.5, 0.49, 0.55, 0.5, 0.55, 0.55, 0.5, 0.55])
    assert (floor.width, floor.depth) == (4, 2)


def test_review_from_the_keyboard(page, library, started):
    page.goto("/lectures/a/review")
    shows_frame(page, 380)
    page.keyboard.press("c")
    expect(page.locator("#tally")).to_have_text("1 of 5 done")
    expect(page.locator("#from")).to_have_value("0:00.000")
    for key in ("n", "w", "a"):
        page.keyboard.press(key)
    expect(page.locator("#said")).to_contain_text("Marked absent")
    page.keyboard.press("t")
    page.goto("/lectures/a/review#t=20")
    shows_frame(page, 200)
    page.keyboard.press("c")
    expect(page.locator("#toast")).to_contain_text("outside From and To")
    for key in ("Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Add to the track").press("Enter")
    expect(page.locator("#said")).to_contain_text("Teacher pointed out")

    review = Review(library.lecture("a"))
    assert [(said.start, said.end) for said in review.confirmations()] == [(38, 41)]
    assert [(said.start, said.end, said.x) for said in review.corrections()] == [
        (20, 20, approx(176)),
        (38, 46, None),
    ]


def test_add_truth_and_details(page, library, tmp_path):
    page.goto("/lectures/a")
    with page.expect_download() as download:
        page.get_by_text("Export").click()
        page.get_by_role("link", name="CVAT").click()
    download.value.save_as(tmp_path / "truth.xml")
    page.get_by_role("button", name="Add truth").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "truth.xml")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#toast")).to_contain_text("lectrack's own track")
    save_track(replace(WALKER, xywh=WALKER.xywh + 3), tmp_path / "truth.xml")
    page.locator("input[type=file]").set_input_files(tmp_path / "truth.xml")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#truth-file")).to_contain_text("truth.xml")
    expect(page.get_by_role("row", name="Truth file")).to_contain_text("100%")
    page.get_by_role("button", name="Details").click()
    page.get_by_label("Room", exact=True).fill("Annex")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Draw the zones of Annex")).to_be_visible()
    page.locator("#truth-file").get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("There is no truth")).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, library):
    long = "Einführung_in_die_theoretische_Festkörperphysik_2024_03_04_Hörsaal_1"
    add_lecture(library.archive, "e", WALKER, name=f"{long}.mp4", course=long, room=long)
    library.save_room(long, LEFT)
    Review(library.lecture("e")).confirm(0, 5)
    page.set_viewport_size({"width": 360, "height": 740})
    lists = ["", "library", "trends?by=lecture", "rooms", "accuracy", "docs", f"room?name={long}"]
    for path in [*lists, "lectures/d", "lectures/e", "lectures/e/review"]:
        page.goto(f"/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_retry_is_processed_with_only_the_dashboard_running(page, library, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", SCRIPTED["PYTHONPATH"])
    add_lecture(library.archive, "e", uri=str(record(tmp_path / "e.mp4")))
    page.goto("/")
    page.locator("#failed li", has_text="e.mp4").get_by_role("button", name="Retry").click()
    expect(page.locator("#failed")).not_to_contain_text("e.mp4")
    wait_until_tracked(library, "e")
    expect(page.locator("section", has_text="Latest lectures")).to_contain_text("e.mp4")


def test_correcting_a_wrongly_chosen_teacher(page, library, tmp_path, real_detector):
    """Left alone, the real tracker follows the demo's main figure. The user means the other."""
    lecture = make_lecture(tmp_path / "e.mp4", seconds=36)
    lecture.truth.rename(tmp_path / "main-figure.csv")
    chosen = read_track(tmp_path / "main-figure.csv", 960, 540)
    add_lecture(library.archive, "e", chosen, uri=str(lecture.video))
    page.goto("/lectures/e/review#t=30")
    shows_frame(page, 30 * RATE)
    expect(page.locator("#box")).to_be_hidden()

    page.get_by_role("button", name="point out the teacher").click()
    click_at(page, "#picture", 0.1, 0.08)
    expect(page.locator("#toast")).to_contain_text("nobody was found")
    assert (job_of(library.archive, "e").state, Review(library.lecture("e")).corrections()) == (
        "done",
        [],
    )
    page.get_by_role("button", name="point out the teacher").click()
    click_at(page, "#picture", 0.44, 0.5)
    expect(page.locator("#candidate")).to_be_visible()
    page.get_by_role("button", name="Replace the track").click()
    expect(page.locator("#job")).to_be_visible()
    wait_until_tracked(library, "e")
    expect(page.locator("#box")).to_be_visible()
    expect(page.locator("#said")).to_contain_text("The track gained")
    track = library.lecture("e").track
    assert track.box(30 * RATE).contains(0.44 * 960, 0.5 * 540)
    assert track.visible[: 12 * RATE].mean() < 0.1

    page.get_by_role("button", name="confirm the track").click()
    expect(page.get_by_role("row", name="Before corrections")).to_be_visible()
    scores = Review(library.lecture("e")).scores()
    assert (scores["current"].et, scores["uncorrected"].ed > 1) == (0, True)


def test_each_of_two_presenters_has_a_box_a_page_and_corrections(
    page, library, walker_video, started
):
    add_lecture(
        library.archive,
        "p",
        PAIR,
        uri=str(shutil.copy(walker_video, library.archive.home / "p.mp4")),
    )
    page.goto("/lectures/p#t=5")
    shows_frame(page, 50)
    boxes = page.locator("#box"), page.locator(".box.other")
    for box, x in zip(boxes, ("48", "144"), strict=True):
        expect(box).to_have_attribute("x", x)
    page.get_by_role("link", name="Presenter 2").click()
    expect(page.locator("#box")).to_have_attribute("x", "144")
    page.get_by_role("link", name="Review").click()
    page.get_by_role("button", name="point out the teacher").click()
    page.locator("#picture").click()
    page.get_by_role("button", name="Replace the track").click()
    expect(page.get_by_role("link", name="Teacher replaced")).to_be_visible()
    (said,) = Review(library.lecture("p").presenter(2)).corrections()
    assert (said.replace, len(started)) == (True, 1)
