import pytest

from tests.fakes.nvml import stand_in_environment


@pytest.fixture
def use(monkeypatch):
    def set_variables(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_variables


@pytest.fixture
def stand_in(tmp_path, use):
    """Gives this test's children the GPUs that it is called with. Returns the library's folder."""

    def install(*gpus, **scenario):
        folder = tmp_path / "nvml"
        use(stand_in_environment(folder, *gpus, **scenario))
        return folder

    return install
