"""Jupyter writes to its database of trusted notebooks even to open one."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_data_dir
from nbformat.sign import MemorySignatureStore, NotebookNotary

from jupyter_gpuws.server.rescue.failures import survived
from jupyter_gpuws.server.rescue.keys import new_key, store_key
from jupyter_gpuws.server.rescue.probe import probe


class _ReadThroughStore(MemorySignatureStore):
    """Keeps new signatures in memory, and only reads the database."""

    db_file = ""

    def check_signature(self, digest: str, algorithm: str) -> bool:
        if (digest, algorithm) in self.data:
            return True
        with suppress(ImportError):  # as for nbformat, SQLite is optional
            import sqlite3

            query = "SELECT 1 FROM nbsignatures WHERE algorithm = ? AND signature = ?"
            address = f"{Path(self.db_file).absolute().as_uri()}?mode=ro"
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
                return database.execute(query, (algorithm, digest)).fetchone() is not None
        return False


class Signatures:
    """Gives the contents manager a stand-in notary while the real one's disk is full."""

    def __init__(self, contents: Any) -> None:
        self._contents = contents
        self._real: Any = None
        self._stand_in: Any = None

    def attach(self) -> None:
        if "store_factory" in self._contents.config.NotebookNotary:  # it may not be on a disk
            return
        for name in ("mark_trusted_cells", "check_and_sign"):
            setattr(self._contents, name, partial(self._use, getattr(self._contents, name)))

    def _use(self, method: Callable[..., object], /, *args: object, **kwargs: object) -> object:
        with survived(self._contents.log):
            self._choose()
        return method(*args, **kwargs)

    def _choose(self) -> None:
        contents = self._contents
        stand_in = self._stand_in or self._new_stand_in()
        is_full = probe(
            stand_in.secret_file if stand_in.db_file == ":memory:" else stand_in.db_file
        )
        if is_full and not self._stand_in:
            self._real = contents.notary if contents.trait_has_value("notary") else None
            if not (stand_in.trait_has_value("secret") or os.path.exists(stand_in.secret_file)):
                stand_in.secret = new_key()
            contents.notary = self._stand_in = stand_in
        elif self._stand_in and not is_full:
            self._hand_back()

    def _new_stand_in(self) -> Any:
        """It has the real notary's settings, and touches no file as it is made."""
        notary: Any = NotebookNotary(parent=self._contents, store_factory=_ReadThroughStore)  # type: ignore[no-untyped-call]
        if not notary.trait_has_value("data_dir"):
            notary.data_dir = jupyter_data_dir()
        notary.store.db_file = notary.db_file
        return notary

    def _hand_back(self) -> None:
        stand_in, contents = self._stand_in, self._contents
        if "secret" not in contents.config.NotebookNotary and not os.path.exists(
            stand_in.secret_file
        ):
            store_key(stand_in.secret_file, stand_in.secret)
        contents.notary = self._real or contents.trait_defaults("notary")
        self._stand_in = None
        for digest, algorithm in stand_in.store.data:
            contents.notary.store.store_signature(digest, algorithm)
