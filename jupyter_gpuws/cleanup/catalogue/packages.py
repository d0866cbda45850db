"""What package managers download."""

from jupyter_gpuws.cleanup.entry import Entry, in_cache_home
from jupyter_gpuws.cleanup.shapes import File, Folder, Leave, Shelf, hex_digits, shelves

_PIP_PLACES = ("$PIP_CACHE_DIR", *in_cache_home("pip"))
_SHA224 = hex_digits(56)
_PIP_FAN_OUT = "/".join([hex_digits(1)] * 5)

ENTRIES = (
    Entry(
        key="pip",
        tool="pip",
        title="pip's downloads",
        risk="safe",
        note="pip downloads a package again when it needs it. Installed packages are not affected.",
        places=_PIP_PLACES,
        layout=(
            shelves(
                f"http(-v2)?/{_PIP_FAN_OUT}",
                File(rf"(?P<stem>{_SHA224})"),
                File(rf"(?P<stem>{_SHA224})\.body"),
                File(rf"{_SHA224}(\.body)?\w{{8}}\.tmp"),
            ),
            Shelf("selfcheck", (File(_SHA224),)),
            Leave("wheels"),
        ),
        source="pip 26.3.1, network/cache.py",
    ),
    Entry(
        key="pip-wheels",
        tool="pip",
        title="Wheels that pip built",
        risk="redownload",
        note="pip builds them again from source, which for some packages takes hours.",
        places=_PIP_PLACES,
        layout=(
            shelves(
                "wheels/" + "/".join([hex_digits(2)] * 3),
                Folder(hex_digits(50), (File(r".+-.+-.+\.whl"), File(r"origin\.json"))),
            ),
            Leave(".*"),  # the entry above reports strangers
        ),
        source="pip 26.3.1, cache.py",
    ),
)
