import os
import signal
import socket
import time
from functools import partial

import psutil
import pytest

from jupyter_gpuws.errors import Unresponsive, WorkspaceError
from jupyter_gpuws.host import child
from tests.files import write
from tests.running import eventually


def test_a_hung_child_is_abandoned():
    before = set(psutil.Process().children())

    with pytest.raises(Unresponsive):
        child.call(partial(time.sleep, 1000), deadline=0.3)

    eventually(lambda: set(psutil.Process().children()) <= before)


def test_a_killed_child_is_an_error():
    with pytest.raises(WorkspaceError, match="ended unexpectedly"):
        child.call(partial(signal.raise_signal, signal.SIGKILL), deadline=30)


def test_what_a_library_prints_does_not_garble_the_answer():
    assert child.call(partial(os.write, 1, b"banner\n"), deadline=30) == 7


def test_the_users_modules_do_not_run_in_the_child(home, monkeypatch):
    write(home / "pickle.py", "raise SystemExit('shadowed')")
    monkeypatch.chdir(home)
    monkeypatch.syspath_prepend(home)

    assert child.call(os.getcwd, deadline=30) == "/"


def test_a_large_answer_arrives_whole_whatever_timeout_sockets_have():
    socket.setdefaulttimeout(0.001)
    try:
        assert child.call(partial(bytes, 20_000_000), deadline=60) == bytes(20_000_000)
    finally:
        socket.setdefaulttimeout(None)
