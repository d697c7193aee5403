"""Reading does no more work, and holds no more memory, than it must."""

import subprocess
import sys
from contextlib import closing

import av
import numpy as np
import pytest

from lectrack.video import open_video
from lectrack.video.feed import Feed
from tests.media import numbered, write_video

READ_AND_MEASURE = """
import sys
from lectrack.video import open_video

video = open_video(sys.argv[1])
count = len(video.info.times)
for start in range(0, count, 60):
    for frame in video.skim(start, start + 60, 0.2):
        frame.rgb(64)
    next(video.frames(start + 5)).rgb()  # an iterator that is dropped unfinished
print(*(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


@pytest.fixture
def fed(monkeypatch):
    """The numbers of the packets handed to any decoder."""
    numbers, packet = [], Feed.packet
    monkeypatch.setattr(Feed, "packet", lambda self, n: numbers.append(n) or packet(self, n))
    return numbers


@pytest.fixture
def video(tmp_path, fed):
    options = {"g": "50", "bf": "0", "x264-params": "scenecut=0"}
    with closing(open_video(write_video(tmp_path / "a.mp4", 200, options=options))) as opened:
        fed.clear()
        yield opened


def test_consecutive_reads_decode_no_packet_twice(video, fed):
    for start in range(0, 200, 13):
        list(video.skim(start, start + 13, 0.2))
    assert fed == [n for n in range(200) if n % 50 <= 45]
    fed.clear()
    for start in range(0, 200, 7):
        list(video.frames(start, start + 7))
    assert fed == list(range(200))


def test_key_frames_cost_one_packet_each(video, fed):
    assert [frame.index for frame in video.skim(0, 200, 2)] == fed == [0, 50, 100, 150]
    fed.clear()
    assert [frame.index for frame in video.frames(100, 101)] == fed == [100]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_length(tmp_path):
    short = write_video(tmp_path / "short.mp4", [numbered(n, (640, 360)) for n in range(120)])
    with av.open(str(short)) as source, av.open(str(tmp_path / "long.mp4"), "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        length = source.streams.video[0].duration
        for turn in range(50):
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.pts, packet.dts = packet.pts + turn * length, packet.dts + turn * length
                packet.stream = stream
                out.mux(packet)
    small, large = (
        int(subprocess.check_output([sys.executable, "-c", READ_AND_MEASURE, path]))
        for path in (short, tmp_path / "long.mp4")
    )
    assert large - small < 40_000  # kB; keeping the skimmed frames would take 400,000


@pytest.mark.parametrize(("references", "dropped"), [(1, True), (4, False)])
def test_b_frames_are_dropped_only_if_nothing_is_built_on_them(
    tmp_path, monkeypatch, references, dropped
):
    monkeypatch.setattr("lectrack.video.pyav.TRIAL_WORTH_PIXELS", 0)
    noise = np.random.default_rng(0).integers(0, 255, (6, 72, 128, 3), np.uint8)
    settings = f"ref={references}:b-adapt=0:b-pyramid=normal:scenecut=0:weightp=0"
    options = {"g": "30", "bf": "3", "x264-params": settings}
    path = write_video(tmp_path / "a.mp4", noise[np.arange(120) % 6], rate=30, options=options)
    with closing(open_video(path)) as video:
        exact, skimmed = list(video.frames()), list(video.skim(0, 120, 0.2))
        assert video.table.anchors[[frame.index for frame in skimmed]].all() == dropped
        assert max(np.diff([frame.time for frame in skimmed])) < 0.3
        assert all((frame.grey() == exact[frame.index].grey()).all() for frame in skimmed)
        assert video.damaged() == []


def test_nvdec_gives_the_same_frames_with_or_without_a_card(tmp_path):
    path = write_video(tmp_path / "a.mp4", 60)
    with closing(open_video(path)) as plain, closing(open_video(path, "nvdec")) as video:
        for ours, theirs in zip(video.skim(0, 60, 0.2), plain.skim(0, 60, 0.2), strict=True):
            assert np.array_equal(ours.grey(), theirs.grey())
