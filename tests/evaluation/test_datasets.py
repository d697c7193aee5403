import json

import numpy as np
import pytest

from lectrack.errors import InputError
from lectrack.evaluation.datasets import evaluation_tracks, training_tracks
from tests.layouts import block, write_picture, write_sequence, write_text, write_yolo
from tests.media import number_on, write_video


def names(tracks):
    return [track.name for track in tracks]


def assert_boxes_fit_frames(track):
    for (x, y, w, h), image in zip(track.boxes.round().astype(int), track.images(), strict=True):
        assert image[y : y + h, x : x + w, 0].mean() > 200


def test_lasot_keeps_its_test_set_out_of_training_and_marks_absences(tmp_path):
    for name in ("person-1", "person-2"):
        folder = tmp_path / "person" / name
        write_sequence(folder / "groundtruth.txt", folder / "img", count=4)
    write_text(folder / "full_occlusion.txt", "0,1,0,0")
    write_text(folder / "out_of_view.txt", "0,0,0,1")
    write_text(tmp_path / "testing_set.txt", "person-2\n")
    (tested,), (trained,) = evaluation_tracks(tmp_path), training_tracks(tmp_path)
    assert names([tested, trained]) == ["person-2", "person-1"]
    assert np.isnan(tested.boxes[:, 0]).tolist() == [False, True, False, True]
    assert_boxes_fit_frames(trained)


def test_got10k_has_three_splits_and_one_box_in_a_test_sequence(tmp_path):
    for split, boxes in (("train", 12), ("val", 12), ("test", 1)):
        folder = tmp_path / split / f"GOT-10k_{split}_000001"
        write_sequence(folder / "groundtruth.txt", folder, boxes=boxes)
        write_text(tmp_path / split / "list.txt", folder.name)
    assert names(training_tracks(tmp_path)) == ["GOT-10k_train_000001"]
    assert names(evaluation_tracks(tmp_path)) == ["GOT-10k_val_000001"]
    (test,) = evaluation_tracks(tmp_path / "test")
    assert (len(test.boxes), len(list(test.images())), test.rate) == (1, 12, 10)


def test_trackingnet_frames_are_in_numeric_order(tmp_path):
    for chunk in ("TRAIN_0", "TRAIN_1", "TEST"):
        folder = tmp_path / chunk
        write_sequence(folder / f"anno/{chunk}.txt", folder / "frames" / chunk, "{}.jpg", first=0)
    assert names(evaluation_tracks(tmp_path)) == ["TEST"]
    assert names(training_tracks(tmp_path)) == ["TRAIN_0", "TRAIN_1"]
    assert_boxes_fit_frames(training_tracks(tmp_path)[0])


def test_otb_has_tabs_second_targets_empty_files_and_spare_frames(tmp_path):
    folder = tmp_path / "Human4"
    write_sequence(folder / "groundtruth_rect.2.txt", folder / "img", boxes=9, split="\t")
    write_text(folder / "groundtruth_rect.1.txt", "")
    (track,) = evaluation_tracks(tmp_path)
    assert (track.name, len(track.boxes)) == ("Human4.2", 9)
    assert_boxes_fit_frames(track)


def test_coco_gives_single_people_with_their_neighbours(tmp_path):
    write_picture(tmp_path / "train2017/a.jpg", block(0))
    notes = [(1, 0, block(0)), (1, 0, block(20)), (1, 1, block(9)), (2, 0, block(5))]
    data = {
        "images": [{"id": 7, "file_name": "a.jpg"}],
        "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "bicycle"}],
        "annotations": [
            {"image_id": 7, "category_id": kind, "iscrowd": crowd, "bbox": box}
            for kind, crowd, box in notes
        ],
    }
    write_text(tmp_path / "annotations/instances_train2017.json", json.dumps(data))
    first, _ = training_tracks(tmp_path)
    assert first.others[0].tolist() == [block(20)]
    assert_boxes_fit_frames(first)


def test_mot_gives_each_person_while_they_show(tmp_path):
    write_video(tmp_path / "street.mp4", 12)
    rows = [(n + 1, 1, *block(n)) for n in range(12)]
    rows += [(n + 1, 2, 70 if n in (2, 3, 7) else block(n)[0], 8, 16, 38) for n in range(1, 9)]
    write_text(tmp_path / "street.txt", "".join(f"{','.join(map(str, r))},1\n" for r in rows))
    front, behind = training_tracks(tmp_path)
    assert names([front, behind]) == names(evaluation_tracks(tmp_path)) == ["street-1", "street-2"]
    assert np.isnan(behind.boxes[:, 0]).tolist() == [False, False, True, True, True, False]
    assert [number_on(image) for image in behind.images()] == list(range(2, 8))
    assert behind.others[0].tolist() == [block(2)]
    write_text(tmp_path / "street.txt", "1,1,20,10,16,40,0\n2,1,20,10,16,40,0\n")
    assert training_tracks(tmp_path) == []
    write_text(tmp_path / "street.txt", "13,1,20,10,16,40,1\n")
    with pytest.raises(InputError, match="only 12 frames"):
        training_tracks(tmp_path)


def test_yolo_takes_the_class_named_person(tmp_path):
    write_yolo(tmp_path)
    write_text(tmp_path / "labels/train/2.txt", "")
    write_text(tmp_path / "labels/train/3.txt", "1 0.5 0.5 0.2 0.2\n")
    assert names(training_tracks(tmp_path)) == ["0", "1"]
    assert_boxes_fit_frames(training_tracks(tmp_path)[1])
    write_text(tmp_path / "data.yaml", "names: [chair, Person]")
    assert names(training_tracks(tmp_path)) == ["3"]
    write_text(tmp_path / "data.yaml", "names: [chair, desk]")
    with pytest.raises(InputError, match="no class named person"):
        training_tracks(tmp_path)


def test_missing_sequences_and_frames_are_named(tmp_path):
    with pytest.raises(InputError, match="found no sequences"):
        evaluation_tracks(tmp_path)
    write_sequence(tmp_path / "a/groundtruth.txt", tmp_path / "a", count=2, boxes=3)
    with pytest.raises(InputError, match="2 frames, too few"):
        list(evaluation_tracks(tmp_path)[0].images())
