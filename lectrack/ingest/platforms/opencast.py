"""Opencast's archive: ORGANISATION/MEDIAPACKAGE/VERSION/ELEMENT-ID.EXT, with a manifest.xml.

An element is looked for by its id among the version's own files. No address in a sidecar is used.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from xml.etree.ElementTree import Element, ParseError

from defusedxml import EntitiesForbidden
from defusedxml.ElementTree import fromstring

from lectrack.ingest.dates import YEARS
from lectrack.ingest.lectures import FoundLecture, Member
from lectrack.ingest.manifest import MAX_LABEL, Metadata
from lectrack.ingest.recordings import Recording, is_video
from lectrack.video.footage import Kind

MANIFEST = "manifest.xml"
STAGES = ("source", "prepared", "work", "trimmed", "delivery")
"""Of the tracks of one type, those of the earliest stage are used."""

_PATH = re.compile(r"/(\d{1,9})/[^/]+$")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def package_of(uri: str) -> str | None:
    match = _PATH.search(uri)
    return match and uri[: match.start() + 1]


def read(files: list[Recording], content: Callable[[Recording], bytes]) -> list[FoundLecture]:
    """The latest version that has its manifest, which Opencast writes last."""
    lone = [FoundLecture.lone(file) for file in files if is_video(file.uri) or file.named]
    manifests = [file for file in files if file.name == MANIFEST]
    if not (manifests and lone):
        return lone
    latest = max(manifests, key=lambda file: int(file.uri.split("/")[-2]))
    folder = latest.uri.removesuffix(MANIFEST)
    own = {file.name.rpartition(".")[0]: file for file in files if file.uri == folder + file.name}
    version = _Version(own, content)
    root = version.xml(latest, "mediapackage")
    if version.foreign:
        lone[0].faults = version.faults
        return lone
    members = version.members(root) or [
        Member(it, id_) for id_, it in own.items() if is_video(it.uri)
    ]
    if all(member.kind is Kind.SOUND for member in members):
        return []
    title, said = version.description(root)
    package = "opencast:" + "/".join(folder.split("/")[-4:-2])
    return [FoundLecture(members, package, title, said, faults=version.faults)]


@dataclass
class _Version:
    files: dict[str, Recording]
    """By the id of their element."""
    content: Callable[[Recording], bytes]
    faults: list[str] = field(default_factory=list)
    foreign: bool = False
    """A sidecar is sound XML of another kind."""

    def xml(self, file: Recording | None, tag: str) -> Element:
        """An empty element, if there is no such file or it is faulty."""
        try:
            root: Element = fromstring(self.content(file)) if file else Element(tag)
            if root.tag.rpartition("}")[2] == tag:
                return root
            self.foreign, problem = True, f"it holds no <{tag}>"
        except (ParseError, ValueError, LookupError) as error:
            problem = "it defines entities" if isinstance(error, EntitiesForbidden) else str(error)
        self.faults.append(f"{file and file.uri}: passed over, with its metadata: {problem:.200}")
        return Element(tag)

    def catalog(self, root: Element, flavor: str, tag: str) -> Element:
        elements = [*root.iterfind("{*}metadata/{*}catalog"), *root.iterfind("{*}attachments/*")]
        id_ = next((it.get("id", "") for it in elements if it.get("type") == flavor), None)
        if id_ is not None and id_ not in self.files:
            folder = self.files["manifest"].uri.removesuffix(MANIFEST)
            self.faults.append(f"{folder}: the file of its {flavor} catalog is missing")
        return self.xml(self.files.get(id_ or ""), tag)

    def members(self, root: Element) -> list[Member]:
        starts = self._starts(self.catalog(root, "smil/source+partial", "smil"))
        tracks = [it for it in root.iterfind("{*}media/{*}track") if it.get("id") in self.files]
        found: list[tuple[str, int, Member]] = []
        for track in tracks:
            id_, (type_, _, stage) = track.attrib["id"], track.get("type", "").partition("/")
            kind = {"presenter": Kind.CAMERA, "presentation": Kind.SLIDES}.get(
                re.sub(r"[-_]?\d+$", "", type_), Kind.UNKNOWN
            )
            start, element = starts.get(id_, (None, None))
            only_sound = track.find("{*}audio") is not None and track.find("{*}video") is None
            if only_sound or element == "audio" or not is_video(self.files[id_].uri):
                kind = Kind.SOUND
            view = id_ if start is None else f"{type_} {element}"
            order = STAGES.index(stage) if stage in STAGES else len(STAGES)
            found.append((f"{type_} {kind}", order, Member(self.files[id_], view, kind, start)))
        earliest = {group: order for group, order, _ in sorted(found, key=lambda it: -it[1])}
        chosen = [member for group, order, member in found if order == earliest[group]]
        return sorted(chosen, key=lambda member: (member.view, member.start or 0))

    def description(self, root: Element) -> tuple[str | None, Metadata]:
        """From the Dublin Core catalogs, or else from what the manifest repeats of them."""
        episode, series = (
            self.catalog(root, f"dublincore/{it}", "dublincore") for it in ("episode", "series")
        )
        creators = episode.findall("{*}creator") or root.findall("{*}creators/{*}creator")
        texts = {
            "course": series.findtext("{*}title") or root.findtext("{*}seriestitle") or "",
            "room": episode.findtext("{*}spatial") or "",
            "teacher": "; ".join(it.text or "" for it in creators),
        }
        said, fault = Metadata.salvage(texts, None, None)
        period = re.search(r"start=([^;\s]+)", episode.findtext("{*}temporal") or "")
        # `created` may be the day on which the event was entered, so it comes last.
        if text := period[1] if period else root.get("start") or episode.findtext("{*}created"):
            try:
                if (time := datetime.fromisoformat(text.strip())).year not in YEARS:
                    raise ValueError
                said = replace(said, recorded_at=time)
            except ValueError:
                fault = f"{text:.60} is not a time"
        if fault:
            self.faults.append(f"{self.files['manifest'].uri}: in its metadata, {fault}")
        title = " ".join((episode.findtext("{*}title") or root.findtext("{*}title") or "").split())
        return title[:MAX_LABEL] or None, said

    def _starts(self, smil: Element) -> dict[str, tuple[float, str]]:
        """For each partial track, its seconds into the recording, and "video" or "audio"."""
        starts = {}
        for element in smil.iterfind(".//{*}seq/*"):
            id_ = element.get(_XML_ID) or ["", *element.get("src", "").split("/")][-2]
            if begin := re.fullmatch(r"(\d{1,8})ms", element.get("begin", "")):
                starts[id_] = int(begin[1]) / 1000, element.tag.rpartition("}")[2]
        return starts
