"""Lab empties a settings or layout file before writing it, so on a full disk it must not try."""

import re
from typing import Any

from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from tornado import httputil, routing, web

from jupyter_gpuws.server.rescue.failures import not_saved, survived
from jupyter_gpuws.server.rescue.probe import probe

_FOLDER_TRAITS = {"settings": "user_settings_dir", "workspaces": "workspaces_dir"}


def guard_preferences(server: ServerApp) -> None:
    """Works because our routes are added before Lab's: extensions load in the order of names."""
    rule = routing.Rule(_WritesToFullDisk(server), _Refusal)
    server.web_app.add_handlers(".*$", [rule])  # type: ignore[no-untyped-call]


class _Refusal(APIHandler):
    @web.authenticated
    def put(self) -> None:
        raise not_saved()


class _WritesToFullDisk(routing.Matcher):
    def __init__(self, server: ServerApp) -> None:
        self._server = server
        self._route = re.compile(re.escape(server.base_url) + "lab/api/(settings|workspaces)/.")

    def match(self, request: httputil.HTTPServerRequest) -> dict[str, Any] | None:
        if request.method == "PUT" and (found := self._route.match(request.path)):
            with survived(self._server.log):
                if any(map(probe, self._folders(_FOLDER_TRAITS[found[1]]))):
                    return {}
        return None

    def _folders(self, trait: str) -> set[str]:
        packages = self._server.extension_manager.extension_apps.values()
        return {getattr(app, trait, "") for apps in packages for app in apps} - {""}
