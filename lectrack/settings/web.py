"""Settings of the dashboard and the HTTP API."""

from pydantic import BaseModel


class WebSettings(BaseModel):
    pass
