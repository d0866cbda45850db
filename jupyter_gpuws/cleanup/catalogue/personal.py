"""The user's own: Trash, environments, installed packages, and what lies among their files."""

import os
import re

from jupyter_gpuws.cleanup.catalogue import conda
from jupyter_gpuws.cleanup.catalogue.compilers import NUMBA_FILES
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.installed import with_largest_packages
from jupyter_gpuws.cleanup.places import in_cache_home, in_data_home, set_in, yaml_list
from jupyter_gpuws.cleanup.shapes import THE_REST, File, Leave, Shelf, Show, has
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.files import open_quietly

_JUPYTER_DATA = (*in_data_home("jupyter"), "$JUPYTER_DATA_DIR")
_CORE = r"core([.-].+)?"
_ELF_CORE = rb"(?s)\A\x7fELF.(\x01.{10}\x04\x00|\x02.{10}\x00\x04)"
_CHECKPOINT = re.compile(r"(.+)-checkpoint(\.[^.]*)?")


def _has_its_source(cursor: Cursor, name: str) -> bool:
    return cursor.has(f"../{name.partition('.')[0]}.py")


def _has_its_original(cursor: Cursor, name: str) -> bool:
    """Otherwise the checkpoint is the only good copy. A save on a full disk leaves a stump."""
    original = "../" + _CHECKPOINT.sub(r"\1\2", name)
    with open(open_quietly(original, cursor.descriptor), "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - 4, 0))
        end = file.read(4)
    # Jupyter indents a notebook, so only its last brace starts a line.
    return end.rstrip().endswith(b"\n}") if name.endswith(".ipynb") else bool(end)


ENTRIES = (
    Entry(
        key="trash",
        tool="Trash",
        title="Trash",
        risk="irreversible",
        group="trash",
        note="Files that you deleted in Jupyter. They take space until the Trash is emptied.",
        places=in_data_home("Trash"),  # and each volume's own: see trash_places.py
        source="Send2Trash 2.2.0, plat_other.py",
    ),
    Entry(
        key="pycache",
        tool="Python",
        title="Python's bytecode",
        risk="safe",
        note="Python compiles it again at the next import. Environments are left alone.",
        sought="__pycache__",
        layout=(
            Shelf(
                "__pycache__",
                (File(r"[^.]+\.[a-z]+-?\d+[\w.-]*\.pyc", _has_its_source), *NUMBA_FILES, THE_REST),
            ),
        ),
        source="PEP 3147; Numba 0.65.1, core/caching.py",
    ),
    Entry(
        key="checkpoints",
        tool="Jupyter",
        title="Notebook checkpoints",
        risk="irreversible",
        group="other",
        note="Earlier versions of your files. One whose file is gone or cut short is kept.",
        sought=r"\.ipynb_checkpoints",
        layout=(
            Shelf(r"\.ipynb_checkpoints", (File(_CHECKPOINT.pattern, _has_its_original), THE_REST)),
        ),
        source="jupyter_server, services/contents/filecheckpoints.py",
    ),
    Entry(
        key="core",
        tool="Linux",
        title="Core dumps",
        risk="irreversible",
        group="other",
        note="The memory of a program that crashed. Only a debugger can use it.",
        sought=_CORE + r"(?<!\.py)",
        layout=(File(_CORE, holds=_ELF_CORE),),
        name_each=lambda path: f"Core dump {os.path.basename(path)}",
        source="core(5), elf(5)",
    ),
    Entry(
        key="user-site",
        tool="pip",
        title="Packages from pip install --user",
        risk="keep",
        group="package",
        note="You installed these. Another image or module may still provide this Python.",
        places=("~/.local/lib", "$PYTHONUSERBASE/lib"),
        layout=(Show(r"python\d+\.\d+t?", has("site-packages")), THE_REST),
        name_each=lambda name: f"Your packages for Python {name.removeprefix('python')}",
        refine=with_largest_packages,
        source="CPython, site.py",
    ),
    Entry(
        key="jupyter-runtime",
        tool="Jupyter",
        title="Jupyter's runtime files",
        risk="keep",
        group="other",
        note="Running servers and kernels need them, perhaps on other machines.",
        places=(*(f"{data}/runtime" for data in _JUPYTER_DATA), "$JUPYTER_RUNTIME_DIR"),
        source="jupyter_core, paths.py",
    ),
    Entry(
        key="jupyter-data",
        tool="Jupyter",
        title="Jupyter's own data",
        risk="keep",
        group="other",
        note="Kernels, extensions and trust. To remove a kernel: jupyter kernelspec remove NAME",
        places=_JUPYTER_DATA,
        layout=(Leave("runtime"), Show(".+")),
        source="jupyter_core, paths.py",
    ),
    Entry(
        key="environment",
        tool="Python",
        title="Environments",
        risk="keep",
        group="environment",
        note="An environment is not a cache. Its files may be shared with others by hard links.",
        places=(
            "~/.virtualenvs",
            *in_cache_home("pypoetry/virtualenvs"),
            conda.in_installs("envs"),
            set_in(".condarc", conda.SETTINGS, yaml_list("envs_dirs")),
        ),
        marker=r"pyvenv\.cfg|conda-meta",
        layout=(Show(".+", has("pyvenv.cfg", "conda-meta")), THE_REST),
        name_each=lambda path: f"Environment {path}",
        source="PEP 405; conda",
    ),
    Entry(
        key="tagged",
        tool="Other",
        title="Folders marked as caches",
        risk="keep",
        note="Its CACHEDIR.TAG calls it a cache. Tools put that tag on other things too.",
        marker=r"CACHEDIR\.TAG",
        layout=(Show(".+"),),
        name_each=lambda path: path,
        source="The Cache Directory Tagging Specification",
    ),
)
