"""Credentials, regions, proxies and certificates, against stand-ins on loopback."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

from lectrack.settings import load_settings
from lectrack.storage.errors import ArchivedObject, Unavailable
from lectrack.storage.objects import open_store

ROLE = {
    "AccessKeyId": "role",
    "SecretAccessKey": "s",
    "Token": "t",
    "Expiration": "2099-01-01T00:00:00Z",
}


class StandIn(BaseHTTPRequestHandler):
    """S3, which answers with how it was asked; and an instance's or a container's role."""

    def do_GET(self):
        status, body = 200, f"{self.path} {self.headers.get('Authorization')}"
        if self.path.endswith("/security-credentials/") or self.command == "PUT":
            body = "role"
        elif self.path.endswith("/role"):
            body = json.dumps(ROLE)
        elif self.path.endswith(("/cold", "?location=")):
            code = "InvalidObjectState" if "cold" in self.path else "AccessDenied"
            status, body = 403, f"<Error><Code>{code}</Code><Message>No</Message></Error>"
        self.send_response(status)
        self.send_header("Content-Type", "application/xml")
        self.send_header("x-amz-bucket-region", "eu-north-1")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body.encode())

    do_HEAD = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def endpoint():
    with serving() as url:
        yield url


def get(endpoint, key="x"):
    return open_store(f"s3://b{uuid4().hex}", load_settings(s3_endpoint=endpoint)).get(key).decode()


def test_credentials_are_looked_for_in_the_usual_order(endpoint, tmp_path, monkeypatch):
    (tmp_path / "keys").write_text("[lab]\naws_access_key_id=file\naws_secret_access_key=s\n")
    assert get(endpoint).endswith("None")
    for name, variables in {
        "role": {"AWS_EC2_METADATA_SERVICE_ENDPOINT": endpoint, "AWS_EC2_METADATA_DISABLED": ""},
        "role/": {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{endpoint}/role",
            "AWS_EC2_METADATA_DISABLED": "true",
        },
        "file": {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "keys"), "AWS_PROFILE": "lab"},
        "variable": {"AWS_ACCESS_KEY_ID": "variable", "AWS_SECRET_ACCESS_KEY": "s"},
        "ours": {"LECTRACK_S3_ACCESS_KEY": "ours", "LECTRACK_S3_SECRET_KEY": "s"},
    }.items():
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        assert f"Credential={name}" in get(endpoint)


def test_the_region_takes_no_permission(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "me")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "s")
    assert "/eu-north-1/s3/" in get(endpoint)
    monkeypatch.setenv("AWS_REGION", "ap-south-1")
    assert "/ap-south-1/s3/" in get(endpoint)


def test_a_proxy_is_used_unless_the_host_is_excepted(endpoint, monkeypatch):
    monkeypatch.setenv("http_proxy", endpoint)
    monkeypatch.setenv("no_proxy", "example.invalid")
    assert get(endpoint).startswith("http://")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert get(endpoint).startswith("/")


@pytest.mark.parametrize("variable", ["AWS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_private_authority_can_be_trusted(tmp_path, monkeypatch, variable):
    pem = tmp_path / "own.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=own"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    with serving(pem) as endpoint:
        with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            get(endpoint)
        monkeypatch.setenv(variable, str(pem))
        assert "/x" in get(endpoint)


def test_an_archived_object_is_no_outage(endpoint):
    with pytest.raises(ArchivedObject, match="restore it"):
        get(endpoint, "cold")
