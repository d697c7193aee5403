"""Each lecture's course, room, teachers and time: from a pattern, its platform, the manifest."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from lectrack.errors import InputError
from lectrack.ingest.dates import day_comes_first
from lectrack.ingest.grouping import group
from lectrack.ingest.lectures import FoundLecture
from lectrack.ingest.manifest import Entry, Manifest, Metadata
from lectrack.ingest.path_pattern import PathPattern
from lectrack.ingest.room_file import import_rooms, read_rooms
from lectrack.settings.operations import OperationSettings, as_list
from lectrack.storage.catalog import Catalog
from lectrack.storage.names import LABELS, Spellings, name_key


class Describer:
    """Reads the pattern, manifest and rooms file when it is made, so a fault shows at once."""

    def __init__(self, settings: OperationSettings) -> None:
        self._settings = settings
        self._patterns = [PathPattern(it) for it in as_list(settings.path_pattern)]
        self._manifest = None
        if settings.manifest:
            self._manifest = Manifest(settings.manifest, settings.day_first, settings.timezone)
        self._rooms = read_rooms(settings.rooms) if settings.rooms else {}

    @property
    def in_use(self) -> bool:
        return bool(self._patterns or self._manifest)

    def describe(
        self, catalog: Catalog, lectures: Sequence[FoundLecture], problem: Callable[[str], None]
    ) -> dict[FoundLecture, Metadata]:
        """The lectures, with those joined that the manifest joins, and what is said of each.

        The manifest overrules the platform, and that the pattern. The room profiles are saved too.
        """
        with catalog.write() as session:
            import_rooms(session, self._rooms)
            spellings = Spellings(session)
        rows = self._rows(lectures, problem)
        lectures = _grouped(lectures, rows, problem)
        from_paths, found = self._from_paths(lectures, problem), {}
        values: dict[tuple[str, str], str] = {}  # "Group A" and "group a" are one value.
        for lecture in lectures:
            said = from_paths.get(lecture.uri, {}) | lecture.said.said()
            cells: dict[str, str] = {}
            for row in filter(None, (rows.get(it.file.uri) for it in reversed(lecture.members))):
                said |= row.metadata.said()
                cells |= {
                    it: values.setdefault((it, name_key(text)), text) for it, text in row.cells
                }
            if (time := said.get("recorded_at")) and time.tzinfo:
                said["recorded_at"] = time.astimezone(self._settings.timezone).replace(
                    tzinfo=None, microsecond=0
                )
            labels: dict[str, Any] = {
                it: spellings.spell(it, said[it]) or None for it in LABELS if it in said
            }
            found[lecture] = Metadata(**said | labels, cells=tuple(cells.items()))
        return found

    def _from_paths(
        self, lectures: Sequence[FoundLecture], problem: Callable[[str], None]
    ) -> dict[str, dict[str, Any]]:
        """Opencast's paths hold only ids."""
        uris = [it.uri for it in lectures if not str(it.package).startswith("opencast:")]
        matches = {uri: fields for uri in uris if (fields := self._fields(uri))}
        day_first, found = self._settings.day_first, {}
        if day_first is None:
            day_first = day_comes_first(fields.get("date", "") for fields in matches.values())
        for uri, fields in matches.items():
            metadata, fault = Metadata.salvage(fields, day_first, self._settings.timezone)
            found[uri] = metadata.said()
            if fault:
                problem(f"{uri}: {fault}")
        return found

    def _fields(self, uri: str) -> dict[str, str] | None:
        return next(filter(None, (pattern.fields(uri) for pattern in self._patterns)), None)

    def _rows(
        self, lectures: Sequence[FoundLecture], problem: Callable[[str], None]
    ) -> dict[str, Entry]:
        if self._manifest is None:
            return {}
        named: dict[Entry, list[str]] = defaultdict(list)
        for member in (member for lecture in lectures for member in lecture.members):
            if entry := self._manifest.entry(member.file.uri):
                named[entry].append(member.file.uri)
        for fault in self._manifest.faults:
            problem(fault)
        found = {}
        for entry, files in named.items():
            where = f"{self._manifest.path}, line {entry.line}"
            if entry.fault:
                problem(f"{where}: {entry.fault}")
            if len({uri.rpartition("/")[0] for uri in files}) > 1:
                problem(
                    f"{where}: fits both {files[0]} and {files[-1]}; add the folder to its name"
                )
            else:
                found.update(dict.fromkeys(files, entry))
        return found


def _grouped(
    lectures: Sequence[FoundLecture], rows: dict[str, Entry], problem: Callable[[str], None]
) -> list[FoundLecture]:
    """Only lone files are joined: a platform's own lecture stays as it is."""
    groups: dict[str, list[FoundLecture]] = defaultdict(list)
    result: list[FoundLecture] = []
    for lecture in lectures:
        row = None if lecture.package else rows.get(lecture.uri)
        (groups[name_key(row.lecture_id)] if row and row.lecture_id else result).append(lecture)
    for files in groups.values():
        try:
            joined = group([(it.members[0].file, rows[it.uri]) for it in files])
            joined.said = next(it.said for it in files if it.uri == joined.uri)
            result.append(joined)
        except InputError as error:
            problem(f"the manifest, line {rows[files[0].uri].line}: {error}; they stay apart")
            result += files
    return result
