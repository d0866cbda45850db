"""Jupyter's runtime folder: the server exits if it cannot write its first files there."""

import os

from jupyter_core.paths import jupyter_runtime_dir
from jupyter_server.serverapp import ServerApp

from jupyter_gpuws.server.rescue.probe import nearest_folder
from jupyter_gpuws.server.rescue.shelter import Shelter


class RuntimeFolder:
    def __init__(self, server: ServerApp) -> None:
        self._server = server
        # Reading the trait's default would create the folder.
        is_set = server.trait_has_value("runtime_dir")
        self.usual: str = server.runtime_dir if is_set else jupyter_runtime_dir()
        self.is_moved = False

    def move(self, shelter: Shelter) -> None:
        server = self._server
        self.is_moved = True
        if folder := shelter.new_folder("runtime"):
            server.runtime_dir = folder
            server.log.warning("Jupyter's runtime files are in %s until there is room.", folder)
            return
        server.runtime_dir = nearest_folder(self.usual)  # Jupyter insists on one that exists
        server.info_file = os.path.join(self.usual, os.path.basename(server.info_file))
        server.no_browser_open_file = True
        # Without that file, the token would show in the browser's command line.
        server.open_browser = False

    def move_back(self) -> None:
        """So that `jupyter server list` and `jupyter server stop` find this server."""
        server = self._server
        name = os.path.basename(server.info_file)
        server.runtime_dir = self.usual
        server.info_file = os.path.join(self.usual, name)
        server.write_server_info_file()
        self.is_moved = False
