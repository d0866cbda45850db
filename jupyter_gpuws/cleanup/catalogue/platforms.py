"""Containers, the JVM's build tools, and editors."""

import re

from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.places import set_in
from jupyter_gpuws.cleanup.shapes import THE_REST, File, Shelf, Show, hex_digits


def _maven_repository(text: str) -> list[str]:
    paths = re.findall(r"<localRepository>\s*(.*?)\s*</", re.sub(r"(?s)<!--.*?-->", "", text))
    return [path.replace("${user.home}", "~") for path in paths]


ENTRIES = (
    Entry(
        key="apptainer",
        tool="Apptainer",
        title="Apptainer's images",
        risk="redownload",
        note="It is pulled again on next use. A job on another node may be running from it.",
        places=(
            "~/.apptainer/cache",
            "~/.singularity/cache",
            "$APPTAINER_CACHEDIR/cache",
            "$SINGULARITY_CACHEDIR/cache",
        ),
        layout=(
            Shelf(
                "library|oci-tmp|oras|shub|net",
                (File(f"(sha256[.:])?{hex_digits(64)}", holds=rb"(?s)\A.{32}SIF_MAGIC"), THE_REST),
            ),
            Show("blob", note="Layers that images share. To remove them: apptainer cache clean"),
            THE_REST,
        ),
        name_each=lambda path: "Apptainer's layers" if path == "blob" else f"Image {path[:26]}",
        source="Apptainer, internal/pkg/cache/cache.go",
    ),
    Entry(
        key="maven",
        tool="Maven",
        title="Maven's repository",
        risk="keep",
        note="Besides downloads it holds what you built with mvn install.",
        places=(
            "~/.m2/repository",
            set_in("settings.xml", ["~/.m2/settings.xml"], _maven_repository),
        ),
        source="Maven, the documentation of the local repository",
    ),
    Entry(
        key="gradle",
        tool="Gradle",
        title="Gradle's downloads",
        risk="keep",
        note="Gradle trims these itself, and its daemon may be using them.",
        places=("~/.gradle", "$GRADLE_USER_HOME"),
        layout=(Show("caches|wrapper"), THE_REST),
        source="Gradle, the documentation of its directory layout",
    ),
    Entry(
        key="vscode",
        tool="VS Code",
        title="VS Code's server",
        risk="keep",
        group="other",
        note="Its versions, extensions and settings. Old versions lie in bin and cli/servers.",
        places=("~/.vscode-server", "~/.vscode-server-insiders"),
        source="VS Code, cli/src/tunnels/paths.rs",
    ),
)
