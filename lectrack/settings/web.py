"""Settings of the dashboard and the HTTP API."""

from pydantic import BaseModel, Field, SecretStr


class WebSettings(BaseModel):
    web_host: str = "127.0.0.1"
    """The address that `serve` listens on. Any but a loopback one needs `web_password`."""
    web_port: int = Field(8470, ge=0, le=65535)
    """0 takes any free port."""
    web_password: SecretStr | None = Field(None, min_length=8)
    """Asked for by the browser, under any user name; programs may send it as a bearer token."""
    web_names: str = ""
    """Host names by which the server is reached, separated by commas. Needs `web_password`."""
