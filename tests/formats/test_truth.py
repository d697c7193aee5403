import io
import random
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from lectrack.errors import InputError
from lectrack.formats.exports import load_track, save_track
from lectrack.formats.truth import Truth, find_truth, read_truth, write_truth
from tests.scripts import Script

TRACK = Script().stand(0.2).away(0.1).stand(0.1).done()
NONE = [np.nan] * 4
BOXES = [[150, 150, 100, 250], [152.5, 150, 100, 250], NONE, [160, 150, 100, 250]]
OURS = (
    "frame,time,state,x,y,w,h\n0,0.0,visible,150,150,100,250\n1,0.1,visible,152.5,150,100,250\n"
    "2,0.2,absent,,,,\n3,0.3,visible,160,150,100,250\n"
)
MOT = "1,7,150,150,100,250,1,1,1\n2,7,152.5,150,100,250,1,1,1\n4,7,160,150,100,250,1,1,1\n"
BOX_LIST = "150,150,100,250\n152.5,150,100,250\n0,0,0,0\n160,150,100,250\n"
CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations><meta><task><size>4</size>
<original_size><width>1000</width><height>500</height></original_size></task></meta>
<track id="0" label="Teacher">
  <box frame="0" xtl="150" ytl="150" xbr="250" ybr="400" outside="0" occluded="0"/>
  <box frame="2" xtl="155" ytl="150" xbr="255" ybr="400" outside="1" occluded="0"/></track>
<track id="1" label="student"><box frame="0" xtl="1" ytl="1" xbr="90" ybr="90"/></track>
<track id="2" label="Teacher"><box frame="3" xtl="160" ytl="150" xbr="260" ybr="400"/></track>
</annotations>"""


def read(folder, text, track=TRACK, identity=None):
    (folder / "groundtruth.txt").write_bytes(text.encode())
    return read_truth(folder / "groundtruth.txt", track, identity)


def spreadsheet(text):
    european = text.replace(",", " ; ").replace(".", ",").upper()
    return "\ufeffLecture 3;;\r\n\r\n" + european.replace("\n", "\r\n;;;\r\n")


@pytest.mark.parametrize(
    "text",
    [
        *(form(text) for text in (OURS, MOT, BOX_LIST) for form in (str, spreadsheet)),
        BOX_LIST.replace(",", "\t").replace("0\t0\t0\t0", "NaN\tNaN\tNaN\tNaN"),
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,class,visibility\n" + MOT,
        "frame,id,x,y,w,h,conf,class,visibility\n" + MOT,
        CVAT,
        "\ufeff" + CVAT.replace("\n", "\r\n"),
    ],
)
def test_every_format_gives_the_same_truth(tmp_path, text):
    truth = read(tmp_path, text)
    np.testing.assert_array_equal(truth.xywh, BOXES)
    assert truth.labelled.all()


@pytest.mark.parametrize(
    "text",
    [
        OURS.replace("3,0.3,visible", "3,0.3,unscored"),
        MOT.replace("160,150,100,250,1", "160,150,100,250,0"),
        CVAT.replace('frame="3"', 'frame="3" occluded="1"'),
    ],
)
def test_doubtful_frames_are_not_scored(tmp_path, text):
    assert read(tmp_path, text).labelled.tolist() == [True, True, True, False]


def test_absence_files_beside_a_box_list(tmp_path):
    (tmp_path / "out_of_view.txt").write_text("1,0,0,0")
    (tmp_path / "absence.label").write_text("0\r\n0\r\n0\r\n1\r\n")
    assert read(tmp_path, BOX_LIST).visible.tolist() == [False, True, False, False]
    (tmp_path / "absence.label").write_text("0\n")
    with pytest.raises(InputError, match="each of the 4 frames"):
        read(tmp_path, BOX_LIST)


def test_one_person_of_several_is_chosen_by_id(tmp_path):
    crowd = MOT + "1,9,500,150,100,250,1,1,1\n"
    with pytest.raises(InputError, match="ids 7, 9"):
        read(tmp_path, crowd)
    assert read(tmp_path, crowd, identity=9).visible.tolist() == [True, False, False, False]
    assert read(tmp_path, CVAT, identity=1).visible.all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OURS.replace("\n0,0.0", "\n4,0.4"), "numbered from 1"),
        (OURS.replace("\n2,", "\n1,"), "line 4: frame 1 comes twice"),
        (OURS.replace("\n3,", "\n4,"), "line 5: frame 3 is missing"),
        (OURS + "4,0.4,absent,,,,\n", "5 frames and the video 4"),
        (OURS.replace("0.3", "0.9"), "frame 3 at 0.900 s"),
        (OURS.replace("absent", "gone"), "line 4: state is 'gone'"),
        (OURS.replace("absent", "visible"), "line 4: the teacher is visible but has no box"),
        (OURS.replace(",250\n2", "\n2"), "line 3: a box needs all"),
        (OURS.replace(",h\n", ",tall\n"), "no h"),
        (MOT.replace("1,7,150", "0,7,150"), "line 1: MOT frames are numbered from 1"),
        (MOT.replace("4,7", "5,7"), "line 3: the video has only 4 frames"),
        (MOT.replace("4,7", "2,7"), "second box"),
        ("0.1,0.2,0.1,0.5\n" * 4, "fractions of the frame"),
        ("1500,300,200,500\n" * 4, "outside the 1000x500 frame"),
        ("75,75,50,125\n" * 4, "0.50 times as wide"),
        ("1,2,3,4,5,6,7,8\n" * 4, "second box"),
        (CVAT.replace("1000", "1920"), "labels a 1920x500 video"),
        (CVAT.replace("<size>4", "<size>3"), "labels 3 frames"),
        (CVAT.replace("student", "teacher"), "overlap"),
        (CVAT.replace('xbr="250"', 'xbr="nan"'), "impossible box"),
        (CVAT[:300], "line 6"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "x.txt">]><annotations>&e;</annotations>', "Forbidden"),
        pytest.param("<annotations>" + "<track/>" * 10_001, "limit", id="tracks"),
        pytest.param("<annotations>" + "<a>" * 99, "out of place", id="depth"),
        ("", "is empty"),
    ],
)
def test_truth_that_is_faulty_or_of_another_video_is_caught(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_track_of_the_wrong_person_is_scored_not_refused(tmp_path):
    beside = replace(TRACK, xywh=TRACK.xywh + np.array([50, 0, 0, 0]))
    assert len(read(tmp_path, OURS, beside)) == 4


def test_our_truth_survives_a_round_trip(tmp_path):
    truth, stream = Truth(np.array(BOXES), np.array([1, 0, 1, 1], bool)), io.BytesIO()
    write_truth(truth, stream)
    back = read(tmp_path, stream.getvalue().decode())
    np.testing.assert_array_equal(back.xywh, truth.xywh)
    assert back.labelled.tolist() == truth.labelled.tolist()


def test_only_truth_is_found_beside_a_video(tmp_path):
    video = tmp_path / "week.1.mp4"
    save_track(TRACK, tmp_path / "week.1.csv")
    (tmp_path / "week.1.xml").write_text("<mediapackage/>")
    (tmp_path / "week.1.txt").write_text("Good morning.\n1 2 3 4 5 6 testing\n")
    assert find_truth(video) is None
    for name, text in (("week.1.txt", MOT), ("week.1.xml", CVAT), ("week.1.csv", OURS)):
        (tmp_path / name).write_text(text)
        assert find_truth(video) == tmp_path / name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [OURS, MOT, BOX_LIST, CVAT], ids=["ours", "mot", "list", "cvat"])
def test_no_edit_gives_anything_but_truth_or_one_line(tmp_path, text, rounds=150):
    chance, path = random.Random(3), tmp_path / "a.csv"
    scraps = [*'",;\n\r\t -.<>/=09', "", "nan", "inf", "1e999", "9" * 30, "\0", "٣", "frame"]
    for _ in range(rounds):
        edited = text
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(edited))
            edited = edited[:at] + chance.choice(scraps) + edited[at + chance.randint(0, 3) :]
        path.write_bytes(edited.encode())
        for parse in (lambda: read_truth(path, TRACK), lambda: load_track(path)):
            try:
                assert not np.isinf(parse().xywh).any()
            except InputError as error:
                assert "\n" not in str(error) and path.name in str(error)


def test_cvats_zip_is_read_as_it_is_downloaded(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "job_7.zip", "w", zipfile.ZIP_DEFLATED) as export:
        export.writestr("annotations.xml", CVAT)
    np.testing.assert_array_equal(read_truth(path, TRACK).xywh, BOXES)
    with zipfile.ZipFile(path, "w") as export:
        export.writestr("gt/gt.txt", MOT)
    with pytest.raises(InputError, match=r"must hold one annotations\.xml"):
        read_truth(path, TRACK)


def test_cvat_of_no_teacher_has_no_empty_track(tmp_path):
    save_track(nobody := Script().away(1).done(), path := tmp_path / "a.xml", "a.mp4")
    truth = read_truth(path, nobody)
    assert ("<track" in path.read_text(), truth.labelled.all(), truth.visible.any()) == (
        False,
        True,
        False,
    )
