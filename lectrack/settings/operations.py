"""Settings of storage and of the nightly run."""

from pydantic import BaseModel


class OperationSettings(BaseModel):
    pass
