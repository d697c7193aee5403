from tests.storage.servers import (  # noqa: F401
    any_catalog,
    any_store,
    archive,
    minio,
    pgbouncer,
    postgres,
    seaweed,
)
