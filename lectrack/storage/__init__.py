"""The catalog (SQLite or PostgreSQL) and the object store (a folder or S3)."""
