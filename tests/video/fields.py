"""H.264 with a packet for each field, as camcorders write it. No free encoder does."""

from fractions import Fraction

import av

from tests.media import numbered

SIZE = (128, 64)


def write_fields(path, count):
    """Numbered frames at 25 a second, as a bare stream or in the container that `path` names."""
    bare = path.with_suffix(".h264")
    bare.write_bytes(b"".join(_field(n, bottom) for n in range(count) for bottom in (0, 1)))
    if path != bare:
        with av.open(str(bare)) as source, av.open(str(path), "w") as out:
            stream = out.add_stream_from_template(source.streams.video[0])
            for number, packet in enumerate(p for p in source.demux() if p.size):
                packet.stream, packet.time_base = stream, Fraction(1, 50)
                packet.pts = packet.dts = number
                packet.duration = 1
                out.mux(packet)
    return path


def _field(number, bottom):
    """Every macroblock is stored raw, and every twelfth frame starts afresh."""
    since_key = number % 12
    key = not since_key and not bottom
    bits = _golomb(0, 7, 0) + f"{since_key:04b}1{bottom}" + _golomb(number // 12) * key
    bits += f"{2 * since_key + bottom:08b}" + ("00" if key else "0") + _golomb(0)
    luma, data = numbered(number, SIZE)[bottom::2, :, 1], b""
    for y in range(0, SIZE[1] // 2, 16):
        for x in range(0, SIZE[0], 16):
            data += _bytes(bits + _golomb(25)) + luma[y : y + 16, x : x + 16].tobytes()
            data, bits = data + b"\x80" * 128, ""
    sequence = f"{77:08b}{0:08b}{30:08b}" + _golomb(0, 0, 0, 4, 1) + "0" + _golomb(7, 1) + "001001"
    picture = _golomb(0, 0) + "00" + _golomb(0, 0, 0) + "000" + _golomb(0, 0, 0) + "0001"
    headers = _unit(7, _bytes(sequence)) + _unit(8, _bytes(picture))
    return headers * key + _unit(5 if key else 1, data + b"\x80")


def _golomb(*values):
    return "".join(f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1) for value in values)


def _bytes(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _unit(kind, payload):
    return b"\0\0\0\1" + bytes([0x60 | kind]) + payload
