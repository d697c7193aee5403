from tests.queries.lectures import library, walker_video  # noqa: F401
from tests.storage.servers import any_catalog, archive, pgbouncer, postgres  # noqa: F401
