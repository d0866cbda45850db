import pytest

from tests.stack.staging import Machine, VirtualEnvironment


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve() / "machine")


@pytest.fixture
def virtual(tmp_path):
    return VirtualEnvironment(tmp_path.resolve() / "virtual")
