import pytest

from jupyter_gpuws.stack.environment import Environment
from jupyter_gpuws.stack.versions import read_versions


class Machine:
    """A folder that stands for a machine's root, with a Python environment in /env."""

    def __init__(self, root):
        self.root = root
        self.site = root / "env/site-packages"
        self.import_path = [self.site]

    def write(self, path, content=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def header(self, path, **macros):
        lines = [f"#define {name}  {value}\n" for name, value in macros.items()]
        return self.write(path, "/* A header */\n" + "".join(lines))

    def wheel(self, name, version, package, installer="pip"):
        self.write(self.site / package / "__init__.py")
        return self.write(
            self.site / f"{name}-{version}.dist-info/INSTALLER", f"{installer}\n"
        ).parent

    def read(self, **variables):
        environment = Environment(
            python="3.12.1",
            executable=str(self.root / "env/bin/python"),
            prefixes=(str(self.root / "env"),),
            import_path=tuple(map(str, self.import_path)),
            variables={name: str(value) for name, value in variables.items()},
            root=str(self.root),
        )
        return read_versions(environment)

    def found(self, name, **variables):
        """Each install as (version, path below the root, source), where nothing is damaged."""
        versions = self.read(**variables)
        assert versions.problems == ()
        return [
            (each.version, each.path.removeprefix(f"{self.root}/"), each.source)
            for each in versions.components
            if each.name == name and each.path
        ]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve() / "machine")
