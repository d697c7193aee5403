"""In a browser, only what was meant is recorded, and what is shown is current."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from lectrack.queries.review import Review
from lectrack.storage.objects import open_store
from lectrack.storage.rooms import RoomProfile
from lectrack.video import open_video
from tests.flows.lectures import wait_for
from tests.queries.lectures import LEFT, STILL, WALKER, add_lecture, film
from tests.storage.rows import job_of
from tests.storage.servers import any_store, minio  # noqa: F401
from tests.web.browser import click_at, expect_box_on_the_teacher, shows_frame

pytestmark = pytest.mark.browser

SQUARE = LEFT.zones["left"]


def confirmed(library):
    return [(said.start, said.end) for said in Review(library.lecture("a")).confirmations()]


def paused(page):
    return page.locator("video").evaluate("video => video.paused")


def draw(page, corners):
    page.get_by_role("button", name="Start drawing").click()
    for corner in corners:
        click_at(page, "#plan", *corner)


@pytest.mark.parametrize("how", ["space", "double click", "held key", "held enter"])
def test_one_confirmation_confirms_one_stretch(page, library, how):
    page.goto("/lectures/a/review")
    shows_frame(page, 380)
    button = page.get_by_role("button", name="confirm the track")
    button.focus()
    key = {"held key": "c", "held enter": "Enter"}.get(how)
    page.keyboard.down(key) if key else button.click()
    expect(page.locator("#from")).to_have_value("0:00.000")
    page.wait_for_function("() => document.querySelector('video').currentTime > 1.5")
    if how == "space":
        page.keyboard.press("Space")
        assert paused(page)
    elif how == "double click":
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    else:
        page.keyboard.down(key)
    page.wait_for_timeout(300)
    assert confirmed(library) == [(38, 41)]


def test_shortcuts_work_wherever_the_focus_is_and_in_either_case(page):
    page.goto("/lectures/a/review")
    shows_frame(page, 380)
    for selector, key, start in [
        ("#speed", "N", "0:00"),
        ("#to", "n", "0:36"),
        ("#seek", "P", "0:00"),
    ]:
        page.locator(selector).press(key)
        expect(page.locator("#from")).to_have_value(f"{start}.000")


def test_a_second_person_is_added_or_replaces_only_when_told(page, library, started):
    page.goto("/lectures/a/review#t=5")
    shows_frame(page, 50)
    for x, answer in [(0.2, "Add to the track"), (0.5, "Cancel"), (0.8, "Replace the track")]:
        page.keyboard.press("t")
        click_at(page, "#picture", x, 0.5)
        expect(page.locator("#candidate")).to_be_visible()
        page.get_by_role("button", name=answer).click()
    expect(page.locator("#said")).to_contain_text("A later correction replaced this person")
    expect(page.locator("#said .screen rect")).to_have_count(2)
    page.get_by_role("button", name="Remove: Teacher replaced").click()
    page.get_by_role("button", name="Undo").click()
    wait_for(lambda: len(Review(library.lecture("a")).corrections()) == 2 and len(started) == 4, 30)


def test_cancel_drops_what_was_typed_and_names_are_suggested(page, library):
    page.goto("/lectures/c")
    page.get_by_role("button", name="Details").click()
    page.get_by_label("Course").fill("Abandoned")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Details").click()
    expect(page.locator("#rooms option")).to_have_attribute("value", "Hall")
    page.get_by_label("Room", exact=True).fill("hall")
    page.get_by_label("Recorded").fill("2024-04-03T08:30")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".facts")).to_contain_text("3 Apr 2024, 08:30")
    video = library.lecture("c").video
    assert (video.course, video.room, video.edited) == (
        "Übung 100%",
        "Hall",
        ["dated", "recorded_at", "room"],
    )


def test_an_older_tab_keeps_what_was_drawn_elsewhere(page, library):
    page.goto("/room?name=Hall")
    library.save_room("Hall", LEFT)
    page.get_by_label("Name", exact=True).fill("left")
    draw(page, [(0.6, 0.6), (0.992, 0.6), (0.992, 0.992)])
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#toast")).to_contain_text("already a zone called left")
    page.get_by_label("Name", exact=True).fill("right")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#shape-list li")).to_have_text(["left", "right"])
    assert library.room("Hall").zones["right"][2] == (1, 1)


def test_a_refused_floor_can_be_put_right(page, library):
    page.goto("/room?name=Hall")
    page.get_by_label("Kind").select_option("floor")
    for side in ("First side", "Second side"):
        page.get_by_label(side).fill("4")
    draw(page, [(0.1, 0.5), (0.9, 0.5), (0.9, 0.9), (0.95, 0.7)])
    expect(page.locator("#toast")).to_contain_text("four corners")
    page.get_by_role("button", name="Undo a corner").click()
    click_at(page, "#plan", 0.1, 0.9)
    assert wait_for(lambda: library.room("Hall").floor, 30).width == 4


def test_a_zone_is_removed_alone_brought_back_and_renamed(page, library):
    library.save_room("Hall", RoomProfile(zones={"one": SQUARE, "two": SQUARE}))
    page.goto("/room?name=Hall")
    page.get_by_role("button", name="Remove one").click()
    expect(page.locator("#shape-list li")).to_have_text(["two"])
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#shape-list li")).to_have_text(["two", "one"])
    page.get_by_role("button", name="Rename two").click()
    page.get_by_label("New name").fill("Board")
    page.keyboard.press("Enter")
    wait_for(lambda: library.room("Hall").zones == {"one": SQUARE, "Board": SQUARE}, 30)


def test_a_double_click_retries_one_job(page, library, started):
    add_lecture(library.archive, "e")
    page.goto("/")
    page.get_by_role("button", name="Retry", exact=True).first.click()
    expect(page.locator("#failed li")).to_have_count(1)
    page.get_by_role("button", name="Retry", exact=True).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(300)
    assert sorted(job_of(library.archive, it).state for it in "de") == ["failed", "queued"]


def test_back_and_an_idle_overview_show_what_is_current(page, library):
    page.clock.install()
    page.goto("/library")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#failed li")).to_have_count(1)
    add_lecture(library.archive, "e")
    page.clock.run_for(20_000)
    expect(page.locator("#failed li")).to_have_count(2)
    page.go_back()
    expect(page.get_by_text("5 lectures")).to_be_visible()


def test_no_old_box_stays_after_a_network_cut(page):
    page.goto("/lectures/a#t=5")
    shows_frame(page, 50)
    page.context.set_offline(True)
    page.evaluate("location.hash = '#t=40'")
    expect(page.locator("#box")).to_be_hidden()
    expect(page.locator("#status")).not_to_contain_text("In view")
    page.context.set_offline(False)
    shows_frame(page, 400)
    expect_box_on_the_teacher(page)


def test_the_reframed_video_is_made_and_downloaded(page, tmp_path):
    page.goto("/lectures/a")
    page.get_by_text("Export").click()
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("link", name="Reframed video").click()
        expect(page.get_by_label("Making the video")).to_be_visible()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    with closing(open_video(path)) as video:
        assert (path.name, len(video.info.times)) == ("a.reframed.mp4", 600)


def test_copy_link_and_pseudonyms(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/lectures/a#t=12")
    shows_frame(page, 120)
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#toast")).to_contain_text("copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("/lectures/a#t=12.000")
    page.get_by_text("Export").click()
    page.get_by_label("Pseudonyms").check()
    with page.expect_download() as download:
        page.get_by_role("link", name="Report, as a page").click()
    assert download.value.suggested_filename.startswith("Lecture ")


def test_two_courses_are_compared_week_by_week(page):
    page.goto("/trends")
    page.get_by_label("Period").select_option("week")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("heading", name="Time in view, by week")).to_be_visible()
    expect(page.locator("#chart .legend li")).to_have_text(["Physics", "Übung 100%"])


def test_reviews_buttons_are_on_a_phones_first_screen(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto("/lectures/a/review")
    for name in ("Confirm", "Point out", "Absent"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator("#picture")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_it_plays_with_sound(page, library, tmp_path, suffix):
    add_lecture(
        library.archive, "e", STILL, uri=str(film(STILL, tmp_path / f"e{suffix}", beep_at=0))
    )
    page.goto("/lectures/e")
    shows_frame(page, 0)
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('video').webkitAudioDecodedByteCount > 0")
    page.wait_for_function("() => document.querySelector('#box').dataset.frame > 5")
    assert not page.locator("video").evaluate("video => video.muted")


@pytest.mark.services
@pytest.mark.parametrize("any_store", ["minio"], indirect=True)
def test_a_recording_in_a_bucket_plays(any_store, page, library, walker_video):  # noqa: F811
    open_store("s3://recordings", library.archive.settings).put_file("e.mp4", walker_video)
    add_lecture(library.archive, "e", WALKER, uri="s3://recordings/e.mp4")
    page.goto("/lectures/e#t=20")
    shows_frame(page, 200)
    expect_box_on_the_teacher(page)
