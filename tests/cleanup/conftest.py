import pytest


@pytest.fixture
def pip_cache(home):
    return home / ".cache/pip"


@pytest.fixture
def triton_cache(home):
    return home / ".triton/cache"


@pytest.fixture
def trash_can(home):
    return home / ".local/share/Trash"
