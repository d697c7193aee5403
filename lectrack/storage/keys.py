"""Random keys that an archive makes for itself, and keeps in its catalog."""

import secrets

from lectrack.storage.catalog import Catalog
from lectrack.storage.tables import Secret


def secret_key(catalog: Catalog, name: str) -> bytes:
    """The same for every machine that uses the catalog, and after a restore."""
    with catalog.read() as session:
        found = session.get(Secret, name)
    if found is None:
        with catalog.write() as session:
            found = session.get(Secret, name) or Secret(name=name, value=secrets.token_bytes())
            session.add(found)
    return found.value
