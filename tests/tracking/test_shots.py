from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from lectrack.geometry import runs
from lectrack.tracking.shots.reader import WindowReader
from lectrack.tracking.shots.samples import samples_from
from lectrack.tracking.shots.timeline import Timeline
from lectrack.video import open_video
from tests.media import write_video
from tests.tracking.stage import HEIGHT, RATE, RED, WIDTH, Actor, Inset, Stage, slide

TEACHER = Actor(RED, [(0, 60), (3, 200), (6, 80), (9, 220), (12, 100)])


def read(video):
    reader, timeline = WindowReader(video), Timeline()
    while window := reader.read():
        window.add_to(timeline)
    reader.close()
    return timeline


def edited(edit, seconds=9, actors=(TEACHER,)):
    class Edited(Stage):
        def picture(self, frame):
            return edit(super().picture(frame), frame / RATE).astype(np.uint8)

    return Edited(seconds, list(actors))


def test_cuts_are_exact_and_slides_are_graphics():
    timeline = read(Stage(9, [TEACHER], slides=(3.15, 6.05)))
    assert [cut.frame for cut in timeline.cuts] == [63, 121]
    assert timeline.same_setup([0]).tolist() == [True, False, True]
    assert [timeline.layout_at(frame).graphics for frame in (30, 90, 150)] == [False, True, False]


def test_a_swift_pan_is_no_cut():
    timeline = read(Stage(6, [TEACHER], pan=[(2, 0), (2.4, 150), (4, 150), (4.4, 0)]))
    assert timeline.cuts == []
    assert {round(before / RATE) for before, _ in timeline.pans} == {2, 4}


def test_the_lights_going_down_are_no_cut():
    assert read(edited(lambda picture, time: picture * (0.2 if time > 4 else 1))).cuts == []


def test_a_dissolve_is_a_cut():
    def dissolve(picture, time):
        share = np.clip(time - 4, 0, 1)
        return (1 - share) * picture + share * slide()[..., None]

    cuts = read(edited(dissolve)).cuts
    assert cuts
    assert all(4 <= cut.frame / RATE <= 5.2 for cut in cuts)


def test_a_new_slide_on_a_large_screen_in_the_room_is_no_cut():
    def project(picture, time):
        picture[:110, 20:300] = cv2.resize(slide(int(time // 3)), (280, 110))[..., None]
        return picture

    assert (
        read(edited(project, actors=[Actor(RED, TEACHER.route, top=115, height=60, width=24)])).cuts
        == []
    )


def test_the_pane_of_an_inset_is_found_and_keeps_its_shot():
    timeline = read(Inset(9, [TEACHER]))
    layout = timeline.layout_at(100)
    assert layout.pane == pytest.approx((0.5, 9 / 32, 0.5, 9 / 32), abs=0.01)
    assert (timeline.cuts, layout.graphics) == ([], False)


def test_black_bars_are_no_part_of_the_pane():
    bars = (np.arange(WIDTH) >= 40) & (np.arange(WIDTH) < WIDTH - 40)
    pane = read(edited(lambda picture, _: picture * bars[:, None])).layout_at(100).pane
    assert pane == pytest.approx((1 / 8, 0, 3 / 4, HEIGHT / WIDTH), abs=0.01)


def test_a_repeated_picture_is_frozen_and_somebody_who_only_blinks_is_not():
    def blink(picture, time):
        picture[60:62, 115:121] = 255 * (time % 3 < 0.25)
        return picture

    frozen = Stage(12, [TEACHER], freeze=(3, 10))
    assert runs(read(frozen).frozen(frozen.info.times)) == [(61, 197)]
    calm = edited(blink, 12, [Actor(RED, [(0, 100)], still=True)])
    assert not read(calm).frozen(calm.info.times).any()


def test_of_quiet_slides_only_key_frames_are_read_and_a_glimpse_of_the_room_is_not_missed(tmp_path):
    def picture(frame):
        if 130 <= frame < 150:
            return Stage(1, [TEACHER]).picture(0)
        page = slide()
        cv2.line(page, (20, 170), (20 + frame // 4, 170), 30)
        return np.dstack([page] * 3)

    options = {"g": "60", "crf": "12", "x264-params": "scenecut=0"}
    path = write_video(tmp_path / "a.mp4", list(map(picture, range(300))), options=options)
    with closing(open_video(path)) as video:
        frames = [it.frame.index for it in samples_from(video, 0)]
        assert frames[:3] == [0, 60, 120] and not set(frames) & set(range(181, 240))
        for start in (60, frames[5]):
            resumed = [it.frame.index for it in samples_from(video, start)]
            assert resumed == frames[frames.index(start) :]
        assert [cut.frame for cut in read(video).cuts] == [130, 150]


def test_somebody_tiny_in_a_small_pane_is_not_passed_over(tmp_path):
    stage, small = Stage(6, [Actor(RED, [(0, 100), (6, 160)], height=50, width=20)]), (160, 90)
    pictures = np.full((120, 360, 640, 3), 128, np.uint8)
    for frame, picture in enumerate(pictures):
        picture[100:190, 200:360] = cv2.resize(stage.picture(frame), small)
    path = write_video(tmp_path / "a.mp4", list(pictures), options={"g": "50"})
    with closing(open_video(path)) as video:
        video.info = replace(video.info, quiet=frozenset({0, 50}))
        assert len(list(samples_from(video, 0))) > 20
