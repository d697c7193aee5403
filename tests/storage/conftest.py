from tests.storage.servers import (  # noqa: F401
    any_catalog,
    any_store,
    archive,
    minio,
    postgres,
    seaweed,
)
