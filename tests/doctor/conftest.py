import pytest

from tests.doctor.clinic import Clinic
from tests.stack.staging import VirtualEnvironment


@pytest.fixture
def clinic(tmp_path):
    return Clinic(tmp_path.resolve() / "machine")


@pytest.fixture
def virtual(tmp_path):
    return VirtualEnvironment(tmp_path.resolve() / "virtual")
