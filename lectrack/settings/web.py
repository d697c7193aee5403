"""Settings of the dashboard and the HTTP API, and of who may use them."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

Role = Literal["administrator", "researcher", "teacher", "monitor"]
ALL_COURSES = "*"
_ADDRESS = r"(https://[^/@\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)"


class Grant(BaseModel):
    """A role, and what it is over."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    role: Role
    teacher: str | None = None
    """A teacher's name in the catalog."""
    courses: tuple[str, ...] = ()
    video: bool = False
    columns: tuple[str, ...] = ()
    """These three are a researcher's: which courses, whether to watch, which manifest columns."""

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if self.teacher and self.role != "teacher":
            raise ValueError("teacher goes only with the role teacher")
        if (self.courses or self.video or self.columns) and self.role != "researcher":
            raise ValueError("courses, video and columns go only with the role researcher")
        if self.role == "researcher" and not self.courses:
            raise ValueError(f"a researcher needs courses; {ALL_COURSES} stands for all")
        return self


class Access(Grant):
    """A grant to one user, or to everybody in a group."""

    user: str | None = None
    group: str | None = None

    @model_validator(mode="after")
    def _names_somebody(self) -> Self:
        if bool(self.user) == bool(self.group):
            raise ValueError("give either a user or a group")
        return self


class WebSettings(BaseModel):
    web_host: str = "127.0.0.1"
    """The address that `serve` listens on. Any but a loopback one needs a password or sign-in."""
    web_port: int = Field(8470, ge=0, le=65535)
    """0 takes any free port."""
    web_password: SecretStr | None = Field(None, min_length=8)
    """The administrator's. Browsers ask for it; programs may send it as a bearer token."""
    web_names: str = ""
    """Host names by which the server is reached, separated by commas."""
    web_url: str | None = Field(None, pattern=f"^{_ADDRESS}/?$")
    """The address that people open, to which the provider sends them back."""

    oidc_issuer: str | None = Field(None, pattern=rf"^{_ADDRESS}(/\S*)?$")
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scope: str = "openid profile email"
    oidc_user_claim: str = "email"
    oidc_group_claim: str = "groups"
    oidc_teacher_claim: str | None = None
    """Holds a teacher's name, for an entry of `access` that gives none."""
    access: list[Access] = []
    """The first entry that fits somebody gives their role."""
    session_hours: float = Field(10, gt=0, le=24 * 90)
