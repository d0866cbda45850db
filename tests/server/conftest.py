import asyncio
import json
from urllib.parse import quote

import pytest
from jupyter_server.auth import Authorizer

# Imported here and not as a plugin, so that its automatic event loop stays out of other tests.
from pytest_jupyter.jupyter_server import *  # noqa: F403

from tests.fakes.nvml import no_library_environment
from tests.server.openapi import check_reply


class Permissions(Authorizer):
    granted = frozenset({"read", "write", "execute"})
    closed = ()

    def is_authorized(self, handler, user, action, resource):
        return resource not in self.closed and (resource != "gpuws" or action in self.granted)


@pytest.fixture
def jp_environ(scratch, monkeypatch):
    """Replaces pytest-jupyter's, which would move HOME and the settings out of the fence."""
    for name, value in no_library_environment(scratch / "nvml").items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def jp_root_dir(home):
    return home


@pytest.fixture
def jp_server_config():
    return {
        "ServerApp": {
            "jpserver_extensions": {"jupyter_gpuws": True, "jupyterlab": False, "notebook": False},
            "allow_unauthenticated_access": False,
            "authorizer_class": Permissions,
        }
    }


@pytest.fixture
def api(jp_serverapp, http_server_client, jp_base_url, jp_auth_header):
    return Api(http_server_client, jp_base_url, jp_auth_header)


class Api:
    """Every reply is held against the OpenAPI file."""

    def __init__(self, client, base_url, headers):
        self.client = client
        self.base_url = base_url
        self.headers = headers

    async def ask(self, method, route, body=None, *, headers=None, **query):
        arguments = "&".join(
            f"{name}={quote(str(value), safe='', errors='surrogateescape')}"
            for name, value in query.items()
        )
        text = body if isinstance(body, bytes) else json.dumps(body or {})
        response = await self.client.fetch(
            f"{self.base_url}gpuws/v1/{route}?{arguments}",
            method=method,
            body=text if method == "POST" else None,
            headers=self.headers if headers is None else headers,
            raise_error=False,
            follow_redirects=False,
            request_timeout=120,
        )
        reply = json.loads(response.body)
        check_reply(method, route, response.code, reply)
        return response.code, reply

    async def get(self, route, **query):
        """Asks until the figures are complete."""
        while True:
            status, reply = await self.ask("GET", route, **query)
            assert status == 200, reply
            if reply.get("complete", True) and reply.get("state") != "running":
                return reply
            await asyncio.sleep(0.02)

    async def cleanable(self):
        """Without what is only shown, such as the runtime files of this very server."""
        return [item for item in (await self.get("caches"))["items"] if item["risk"] != "keep"]

    async def run(self, route, body=None):
        """Starts a job, and gives it once it has ended."""
        status, job = await self.ask("POST", route, body)
        assert status == 202, job
        return await self.get(f"jobs/{job['id']}")
