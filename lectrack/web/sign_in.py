"""Signing in and out. Authlib speaks OpenID Connect: the code flow, with PKCE."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from joserfc.errors import JoseError
from starlette.concurrency import run_in_threadpool

from lectrack.errors import first_line
from lectrack.queries.access import NO_RIGHT
from lectrack.settings import Settings
from lectrack.web.guard import ASK_PASSWORD
from lectrack.web.identity import Identities
from lectrack.web.pages.rendering import render
from lectrack.web.permissions import allow

log = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False)


def provider(settings: Settings) -> Any:
    """Authlib's client, or None if there is no provider."""
    if not settings.oidc_issuer:
        return None
    secret = settings.oidc_client_secret
    return OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=secret and secret.get_secret_value(),
        server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": settings.oidc_scope, "code_challenge_method": "S256"},
    )


@router.get("/sign-in")
@allow(NO_RIGHT)
async def sign_in(request: Request, next: str = "/") -> Response:
    client, settings = _provider(request), _identities(request).archive.settings
    request.session["next"] = next if re.fullmatch(r"/(?![/\\])[!-~]{0,1000}", next) else "/"
    with _asking_the_provider():
        response: Response = await client.authorize_redirect(
            request, _address(settings, "/sign-in/callback")
        )
    return response


@router.get("/sign-in/callback")
@allow(NO_RIGHT)
async def come_back(request: Request) -> Response:
    client, identities = _provider(request), _identities(request)
    settings = identities.archive.settings
    with _asking_the_provider():
        metadata = await client.load_server_metadata()
        expected = {"iss": metadata["issuer"], "aud": settings.oidc_client_id}
        options = {name: {"essential": True, "values": [it]} for name, it in expected.items()}
        token = await client.authorize_access_token(request, claims_options=options)
        claims = dict(token["userinfo"])
        if "userinfo_endpoint" in metadata:  # Some providers put little in the ID token.
            claims = dict(await client.userinfo(token=token)) | claims
    name = str(claims.get(settings.oidc_user_claim) or claims["sub"])
    onwards = RedirectResponse(request.session.pop("next", "/"), 303)
    return await run_in_threadpool(
        identities.begin_session, onwards, "oidc", name, _kept(settings, claims)
    )


@router.get("/sign-in/password")
@allow(NO_RIGHT)
def sign_in_with_the_password(request: Request) -> Response:
    """The administrator's way in while the provider is down."""
    viewer, identities = request.state.viewer, _identities(request)
    if "password" not in identities.ways:
        raise HTTPException(404)
    if viewer.name != "administrator (password)" or viewer.role != "administrator":
        raise HTTPException(401, "the administrator's password is needed", ASK_PASSWORD)
    return identities.begin_session(RedirectResponse("/", 303), "password", viewer.name, {})


@router.post("/sign-out")
@allow(NO_RIGHT)
async def sign_out(request: Request) -> Response:
    """Answers where the browser goes next: to the provider, to sign out there too, if it can."""
    identities, client, onwards = _identities(request), request.app.state.provider, "/signed-out"
    # It was loaded at sign-in, unless the server has been restarted since.
    if client and "end_session_endpoint" in client.server_metadata:
        back = _address(identities.archive.settings, onwards)
        onwards = (await client.create_logout_url(back, client_id=client.client_id))["url"]
    response = JSONResponse({"location": onwards})
    await run_in_threadpool(identities.end_session, request, response)
    return response


@router.get("/signed-out")
@allow(NO_RIGHT)
def signed_out_page(request: Request) -> Response:
    return render(request, "signed_out", ways=_identities(request).ways)


@contextmanager
def _asking_the_provider() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        log.warning("A sign-in was refused: %s", first_line(error))
        raise HTTPException(
            403, "the sign-in was refused; try again, or tell the administrator"
        ) from None
    except Exception:
        log.exception("The sign-in provider cannot be used")
        raise HTTPException(503, "the sign-in service does not answer; try again later") from None


def _kept(settings: Settings, claims: Mapping[str, Any]) -> dict[str, Any]:
    """Only what decides a role. An address that the provider has not verified names nobody."""
    user, teacher = (
        claims.get(it or "") for it in (settings.oidc_user_claim, settings.oidc_teacher_claim)
    )
    unverified = (
        settings.oidc_user_claim == "email" and str(claims.get("email_verified")).lower() == "false"
    )
    groups = claims.get(settings.oidc_group_claim) or []
    return {
        "user": user if isinstance(user, str) and not unverified else None,
        "groups": list(map(str, groups if isinstance(groups, list) else [groups])),
        "teacher": teacher.strip() if isinstance(teacher, str) else None,
    }


def _identities(request: Request) -> Identities:
    identities: Identities = request.app.state.identities
    return identities


def _provider(request: Request) -> Any:
    if request.app.state.provider is None:
        raise HTTPException(404)
    return request.app.state.provider


def _address(settings: Settings, path: str) -> str:
    return str(settings.web_url).rstrip("/") + path
