"""Tiny videos for tests. By default each picture spells its own number in light and dark bars."""

from fractions import Fraction

import av
import numpy as np

BITS = 8
SOUND_RATE = 48_000


def numbered(number, size=(128, 72)):
    """Bars in the lower half; above them, a red corner at the top left to tell which way is up."""
    width, height = size
    picture = np.full((height, width, 3), 128, np.uint8)
    picture[: height // 2, : width // 4] = (220, 30, 30)
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    picture[height // 2 :] = (40 + 170 * bits)[:, None]
    return picture


def number_on(picture):
    """The number that `numbered` drew, from an RGB or grey picture of any size."""
    height, width = picture.shape[:2]
    bars = picture[height * 3 // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int)]
    return sum(int(np.mean(bar) > 128) << bit for bit, bar in enumerate(bars))


def write_video(
    path,
    pictures=60,
    *,
    rate=25,
    times=None,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    container=None,
    container_options=None,
    beep_at=None,
    configure=None,
    sound_from=None,
):
    """Write RGB pictures, or that many numbered ones. Returns the path.

    `times` gives each picture's seconds. `beep_at` adds sound that is silent until that many
    seconds after it starts, with the first picture or at `sound_from`.
    `configure` is called with the stream before encoding.
    """
    pictures = [numbered(n) for n in range(pictures)] if isinstance(pictures, int) else pictures
    time_base = Fraction(1, rate if times is None else 1000)
    times = np.arange(len(pictures)) / rate if times is None else times
    with av.open(f"file:{path}", "w", container, container_options=container_options or {}) as out:
        stream = out.add_stream(codec, rate, {"g": "12", "threads": "1", **(options or {})})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.time_base = pix_fmt, time_base
        if configure:
            configure(stream)
        start = times[0] if sound_from is None else sound_from
        packets = [] if beep_at is None else _beep(out, start, times[-1] + 1 / rate, beep_at)
        for time, picture in zip(times, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame = frame.reformat(format=pix_fmt, dst_color_range=_range(stream), threads=1)
            frame.pts, frame.time_base = round(time / time_base), time_base
            packets += stream.encode(frame)
        packets += stream.encode()
        out.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def beep_time(path):
    """When the sound first gets loud, by the file's clock."""
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            if (loud := abs(frame.to_ndarray()[0]) > 0.2).any():
                return frame.time + loud.argmax() / frame.sample_rate
    return None


def packet_spans(path):
    """The first byte and the size of each video packet."""
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def _range(stream):
    return "JPEG" if stream.cctx.color_range == 2 or "yuvj" in stream.cctx.pix_fmt else "MPEG"


def _beep(out, start, end, beep_at):
    stream = out.add_stream("aac", SOUND_RATE, layout="mono")
    seconds = np.arange(round((end - start) * SOUND_RATE)) / SOUND_RATE
    wave = 0.6 * np.sin(2 * np.pi * 880 * seconds) * (seconds >= beep_at)
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
    frame.pts = round(start * SOUND_RATE)
    return stream.encode(frame) + stream.encode()
