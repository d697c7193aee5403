"""What is not a recording, or is past a limit, is refused in one line."""

import os
import socket
from contextlib import closing

import av
import numpy as np
import pytest

from lectrack.errors import VideoError
from lectrack.video import open_video
from tests.media import numbered, write_video


def refused(path, cause):
    with pytest.raises(VideoError, match=cause) as caught:
        open_video(path)
    assert path.name in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Please sign in</html>", "web page"),
        (b"notes\n" * 99, "not a video"),
    ],
)
def test_other_content(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    refused(tmp_path / "a.mp4", cause)


def test_what_is_not_a_file(tmp_path):
    refused(tmp_path / "a.mp4", "no such file")
    os.mkfifo(tmp_path / "pipe.mp4")
    refused(tmp_path / "pipe.mp4", "not a regular file")


def test_an_mp4_without_its_index(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes().partition(b"moov")[0][:-4])
    refused(path, "index is missing")


def test_sound_with_a_cover_picture(tmp_path):
    def cover(stream):
        stream.disposition = av.stream.Disposition.attached_pic

    path = tmp_path / "a.mp4"
    write_video(path, 1, codec="mjpeg", pix_fmt="yuvj420p", beep_at=0, configure=cover)
    refused(path, "only sound")


def test_limits(tmp_path):
    refused(write_video(tmp_path / "wide.mp4", [numbered(0, (8208, 16))]), "the limit is 8K")
    for name in ("long.mp4", "long.mkv"):
        refused(write_video(tmp_path / name, 26, times=np.arange(26) * 3600), "limit is 24")


@pytest.mark.parametrize("suffix", [".mp4", ".m3u8", ".ffconcat", ".mpd", ".sdp"])
def test_a_file_cannot_make_us_open_another_or_connect(tmp_path, suffix):
    other = write_video(tmp_path / "other.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        for target in (other.name, f"http://127.0.0.1:{port}/other.ts"):
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile {target}\n",
                f'<MPD profiles="dash:profile:full:2011"><BaseURL>{target}</BaseURL></MPD>',
                f"v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 96\n",
            ):
                (tmp_path / f"a{suffix}").write_text(text)
                refused(tmp_path / f"a{suffix}", "not a video")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["concat:a.ts|b.ts", "Übung 3 – 100%d (final).MP4", "-i.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = write_video(tmp_path / "clip.mp4", 5).rename(name)
    with closing(open_video(path)) as video:
        assert len(list(video.frames())) == 5
