"""Opencast packages, as its archive holds them."""

import os

from tests.flows.lectures import LONG_AGO

CATALOG = '<dublincore xmlns="urn:oc" xmlns:dcterms="http://purl.org/dc/terms/">{}</dublincore>'


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(path, (LONG_AGO, LONG_AGO))
    return path


def package(folder, tracks, room="Hall A", teachers=("Teacher A",), starts=None):
    """`tracks` maps each file's name to its flavor and content. `starts` makes parts of some."""
    terms = [("title", "Waves 1/2"), ("spatial", room), *(("creator", it) for it in teachers)]
    terms += [
        ("created", "2026-09-01"),
        ("temporal", "start=2026-11-02T08:15:00Z; end=2026-11-02T09:00:00Z;"),
    ]
    put(
        folder / "e.xml",
        CATALOG.format("".join(f"<dcterms:{k}>{v}</dcterms:{k}>" for k, v in terms)),
    )
    put(folder / "s.xml", CATALOG.format("<dcterms:title>Physics</dcterms:title>"))
    catalogs = {"e": "dublincore/episode", "s": "dublincore/series"}
    if starts:
        parts = (
            f'<video begin="{1000 * at}ms" src="/files/mediapackage/p/{id_}/a.mp4"/>'
            for id_, at in starts.items()
        )
        put(
            folder / "m.xml",
            f'<smil xmlns="urn:smil"><body><par><seq>{"".join(parts)}</seq></par></body></smil>',
        )
        catalogs["m"] = "smil/source+partial"
    media = ""
    for name, (flavor, content) in tracks.items():
        put(folder / name, content)
        media += (
            f'<track id="{name.partition(".")[0]}" type="{flavor}"><url>../../x.mp4</url></track>'
        )
    metadata = "".join(f'<catalog id="{id_}" type="{flavor}"/>' for id_, flavor in catalogs.items())
    body = f"<media>{media}</media><metadata>{metadata}</metadata>"
    put(folder / "manifest.xml", f'<mediapackage xmlns="urn:mp">{body}</mediapackage>')
    return folder
