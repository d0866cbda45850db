"""Objects over a socket. Importing multiprocessing for this is a quarter of a child's start."""

import io
import os
import pickle
import select
from typing import Any

_LENGTH_BYTES = 8


class Connection:
    """Between two processes of ours only, because it unpickles what it gets."""

    def __init__(self, descriptor: int) -> None:
        self._stream = io.FileIO(descriptor, "r+")

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def fileno(self) -> int:
        if self._stream.closed:
            raise OSError("the connection is closed")
        return self._stream.fileno()

    def close(self) -> None:
        self._stream.close()

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        rest = memoryview(len(data).to_bytes(_LENGTH_BYTES, "big") + data)
        while rest:
            rest = rest[os.write(self.fileno(), rest) :]

    def recv(self) -> Any:
        """Raises `EOFError` once the other end has closed."""
        return pickle.loads(self._read(int.from_bytes(self._read(_LENGTH_BYTES), "big")))

    def poll(self, seconds: float | None = 0) -> bool:
        """Whether `recv` has something to return or to raise."""
        waiter = select.poll()
        waiter.register(self.fileno(), select.POLLIN)
        return bool(waiter.poll(None if seconds is None else max(seconds, 0) * 1000))

    def _read(self, count: int) -> bytearray:
        data = bytearray(count)
        rest = memoryview(data)
        while rest:
            if not (taken := os.readv(self.fileno(), [rest])):
                raise EOFError
            rest = rest[taken:]
        return data


def connected_pair() -> tuple[Connection, Connection]:
    import socket  # a child has no need of it

    ours, theirs = socket.socketpair()
    for end in (ours, theirs):
        end.setblocking(True)  # whatever default timeout a notebook has set
    return Connection(ours.detach()), Connection(theirs.detach())
