"""Parts on one clock, and the choice among views and streams."""

from contextlib import closing

import av
import numpy as np
import pytest

from lectrack.errors import VideoError
from lectrack.footage.views import open_best
from lectrack.models.base import Detections
from lectrack.video import open_view
from lectrack.video.footage import Kind, Part, View, as_footage
from tests.media import number_on, numbered, write_video


class Counter:
    """Finds as many people as the picture's top left pixel says."""

    def detect(self, images):
        counts = [round(int(image[0, 0, 0]) / max(int(image[0, 0, 1]), 1) * 4) for image in images]
        return [Detections(np.ones((count, 4)), np.ones(count)) for count in counts]


def showing(path, people):
    return write_video(path, [np.full((72, 128, 3), (30 * people, 120, 120), np.uint8)] * 12)


def test_parts_lie_on_one_clock_with_the_gaps_unknown(tmp_path):
    (broken := tmp_path / "broken.mp4").write_text("no index")
    later = write_video(tmp_path / "b.mp4", [numbered(100 + n, (64, 48)) for n in range(25)])
    parts = (
        Part(write_video(tmp_path / "a.mp4", 50), 1),
        Part(broken, 3),
        Part(later, 6),
        Part(later),
    )
    with closing(open_view(View(parts))) as video:
        info = video.info
        assert (info.origin.offset, info.origin.starts, video.damaged()) == (
            1,
            pytest.approx((0, None, 5, 6)),
            [(50, 51)],
        )
        assert info.times[[49, 50, 51, 76]] == pytest.approx([1.96, 2, 5, 6])
        read = [(it.index, number_on(it.rgb()), it.grey(32).shape) for it in video.frames(49, 52)]
        assert read == [(49, 49, (18, 32)), (51, 100, (18, 32))]
        skimmed = [it.index for it in video.skim(0, 101, 0.2)]
        assert [it.index for it in video.skim(40, 80, 0.2)] == [n for n in skimmed if 40 <= n < 80]
    with pytest.raises(VideoError, match=r"broken\.mp4"):
        open_view(View((Part(broken), Part(broken))))


def test_names_decide_and_else_the_picture_does(tmp_path):
    def view(name, people, kind=Kind.UNKNOWN):
        return View((Part(showing(tmp_path / f"{name}.mp4", people)),), name, kind)

    views = view("slides", 0), view("audience", 6), view("teacher", 1)
    with closing(open_best(views, "pyav", Counter)) as video:
        assert video.info.origin.view == "teacher"
    with closing(open_best((*views, view("named", 0, Kind.CAMERA)), "pyav", pytest.fail)) as video:
        assert video.info.origin.view == "named"


def test_the_camera_is_found_among_the_streams_of_one_file(tmp_path):
    with av.open(str(both := tmp_path / "both.mkv"), "w") as out:
        sources = [av.open(str(showing(tmp_path / f"{n}.mp4", n))) for n in (0, 1)]
        streams = [out.add_stream_from_template(it.streams.video[0]) for it in sources]
        for source, stream in zip(sources, streams, strict=True):
            for packet in filter(lambda it: it.size, source.demux()):
                packet.stream = stream
                out.mux(packet)
    with closing(open_best(as_footage(both), "pyav", Counter)) as video:
        assert (video.info.origin.stream, next(video.frames(5)).rgb()[0, 0, 0]) == (
            1,
            pytest.approx(30, abs=4),
        )
