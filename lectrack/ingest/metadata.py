"""Each recording's course, room, teacher and time, from the path pattern and the manifest."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlmodel import select

from lectrack.ingest.dates import day_comes_first
from lectrack.ingest.manifest import Entry, Manifest, Metadata
from lectrack.ingest.path_pattern import PathPattern
from lectrack.ingest.room_file import import_rooms, read_rooms
from lectrack.settings.operations import OperationSettings
from lectrack.storage.catalog import Catalog
from lectrack.storage.tables import Room


class Describer:
    """Reads the pattern, manifest and rooms file when it is made, so a fault shows at once."""

    def __init__(self, settings: OperationSettings) -> None:
        self._settings = settings
        self._pattern = PathPattern(settings.path_pattern) if settings.path_pattern else None
        self._manifest = None
        if settings.manifest:
            self._manifest = Manifest(settings.manifest, settings.day_first, settings.timezone)
        self._rooms = read_rooms(settings.rooms) if settings.rooms else {}

    @property
    def in_use(self) -> bool:
        return bool(self._pattern or self._manifest)

    def describe(
        self, catalog: Catalog, uris: Sequence[str], problem: Callable[[str], None]
    ) -> dict[str, Metadata]:
        """What is said of each file, if anything. The manifest overrules the pattern.

        It also saves the room profiles, and spells each room as its profile does.
        """
        with catalog.write() as session:
            import_rooms(session, self._rooms)
            spelling = {name.casefold(): name for name in session.exec(select(Room.name))}
        found = self._from_paths(uris, problem)
        for uri, listed in self._from_manifest(uris, problem).items():
            found[uri] = replace(found.get(uri, Metadata()), **listed.said())
        return {
            uri: replace(said, room=said.room and spelling.get(said.room.casefold(), said.room))
            for uri, said in found.items()
        }

    def _from_paths(
        self, uris: Sequence[str], problem: Callable[[str], None]
    ) -> dict[str, Metadata]:
        if self._pattern is None:
            return {}
        matches = {uri: fields for uri in uris if (fields := self._pattern.fields(uri))}
        day_first, found = self._settings.day_first, {}
        if day_first is None:
            day_first = day_comes_first(fields.get("date", "") for fields in matches.values())
        for uri, fields in matches.items():
            found[uri], fault = Metadata.salvage(fields, day_first, None)
            if fault:
                problem(f"{uri}: {fault}")
        return found

    def _from_manifest(
        self, uris: Sequence[str], problem: Callable[[str], None]
    ) -> dict[str, Metadata]:
        if self._manifest is None:
            return {}
        named: dict[Entry, list[str]] = defaultdict(list)
        for uri in uris:
            if entry := self._manifest.entry(uri):
                named[entry].append(uri)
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
                found.update(dict.fromkeys(files, entry.metadata))
        return found
