"""Hugging Face: the hub's repositories one by one, and what its other libraries keep."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from stat import S_ISREG

from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.guard import Fence, require_owned
from jupyter_gpuws.cleanup.places import in_cache_home
from jupyter_gpuws.cleanup.plan import Download, Parts, Plan, Step, node_of
from jupyter_gpuws.cleanup.shapes import (
    THE_REST,
    Checksum,
    File,
    Folder,
    Leave,
    Link,
    Lock,
    Shelf,
    Show,
    hex_digits,
    is_stale,
    shelves,
)
from jupyter_gpuws.cleanup.site import Site
from jupyter_gpuws.cleanup.tally import Tally
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.files import read_start

_SOURCE = "huggingface_hub 2.8.0, file_download.py and utils/_shared_blobs.py"
_REPOSITORY = r"(models|datasets|spaces|kernels)--[\w.-]+"
_COMMIT, _SHA256 = hex_digits(40), hex_digits(64)
_ETAG = f"(?:{_COMMIT}|{_SHA256})"
_PARTIAL = rf"{_ETAG}(\.[0-9a-f]{{8}})?\.incomplete"
_SHARED_LINK = rf"\.\./\.\./blobs/({hex_digits(2)})/({_SHA256})"
_STORE_MARKER = ".huggingface-shared-blobs"


def _in_home(name: str) -> tuple[str, ...]:
    return (*in_cache_home(f"huggingface/{name}"), f"$HF_HOME/{name}")


_HUB = (*_in_home("hub"), "$HF_HUB_CACHE", "$HUGGINGFACE_HUB_CACHE", "$TRANSFORMERS_CACHE")
_DATASETS = (*_in_home("datasets"), "$HF_DATASETS_CACHE")


def _repository_name(folder: str) -> str:
    kind, _, name = folder.partition("--")
    suffix = {"datasets": " (data set)", "spaces": " (space)", "kernels": " (kernel)"}.get(kind, "")
    return name.replace("--", "/") + suffix


def _named_checksum(name: str) -> Checksum:
    return Checksum((name,), "git" if len(name) == 40 else "sha256")


def _shared_links(hub: str) -> Iterator[tuple[str, str, Parts]]:
    """Each link into the shared store: its repository, its name, and the blob.

    The store's `.refs` files miss a repository that was copied or renamed by hand.
    """
    for folder in os.listdir(hub):
        try:
            names = os.listdir(f"{hub}/{folder}/blobs")
        except (FileNotFoundError, NotADirectoryError):
            continue
        for name in names:
            with suppress(OSError):
                if link := re.search(
                    rf"/({hex_digits(2)})/({_SHA256})$", os.readlink(f"{hub}/{folder}/blobs/{name}")
                ):
                    yield folder, name, ("blobs", link[1], link[2])


def _with_blobs_and_locks(site: Site, fence: Fence, plan: Plan) -> Plan:
    """Adds the shared blobs that only this repository uses, to go after it."""
    repository = os.path.basename(plan.item.path)
    if not plan.item.cleanable:
        return plan
    locks = [*plan.locks]
    with suppress(FileNotFoundError), fence.inside([".locks", repository]):
        locks += [(".locks", repository, name) for name in fence.names() if name.endswith(".lock")]
    links = list(_shared_links(site.path))
    of_others = {blob for folder, _, blob in links if folder != repository}
    used, freed, steps, downloads = Tally(), Tally(), [], []
    for blob, name in {blob: name for folder, name, blob in links if folder == repository}.items():
        with suppress(OSError), fence.inside(blob[:2]):
            status = fence.lstat(blob[2])
            used.add(status)
            require_owned(status)
            protected = site.surroundings.guard.protection_of(fence.path(blob[2]))
            if blob in of_others or protected or not S_ISREG(status.st_mode):
                continue
            freed.add(status)
            steps.append(Step(blob[:2], node_of(blob[2], status, "file")))
            downloads.append(Download(blob, _named_checksum(name), status.st_size))
            locks.append((*blob[:2], blob[2] + ".lock"))
            refs = fence.lstat(blob[2] + ".refs")
            freed.add_overhead(refs)
            used.add_overhead(refs)
            steps.append(Step(blob[:2], node_of(blob[2] + ".refs", refs, "file")))
    item = replace(
        plan.item,
        bytes=(plan.item.bytes or 0) + used.bytes,
        freeable_bytes=plan.item.freeable_bytes + freed.freeable_bytes,
        last_used_at=max(plan.item.last_used_at or 0, used.last_used) or None,
    )
    return replace(
        plan,
        item=item,
        units=((*plan.units[0], *steps),),
        locks=tuple(locks),
        watched=(*plan.watched, *(download.parts for download in downloads)),
        downloads=(*plan.downloads, *downloads),
    )


def _is_unlinked(cursor: Cursor, name: str) -> bool:
    """A blob of the shared store that no repository links to, and none is about to."""
    blob = name.removesuffix(".refs")
    if read_start(f"../{_STORE_MARKER}", cursor.descriptor) != b"1\n":
        return False
    hub = os.path.dirname(os.path.dirname(cursor.path()))
    hints = read_start(f"{blob}.refs", cursor.descriptor).decode(errors="replace").split()
    if any(os.path.exists(os.path.join(hub, hint)) for hint in hints):
        return False
    return all(linked[2] != blob for _, _, linked in _shared_links(hub))


def _data_set_name(path: str) -> str:
    return path.replace("___", "/") + " (prepared data)"


ENTRIES = (
    Entry(
        key="hf",
        tool="Hugging Face",
        title="Hugging Face's repositories",
        risk="redownload",
        group="model",
        note="It is downloaded again on next use, if it is still published and open to you.",
        places=_HUB,
        site_marker=_REPOSITORY,  # as `cache_dir=` makes them, anywhere
        name_each=_repository_name,
        layout=(
            Folder(
                _REPOSITORY,
                (
                    # Without its refs a repository is a miss; `trees` lets half a snapshot be seen.
                    Folder("refs", (File(".+", holds=rb"\A[0-9a-f]{40}\s*\Z"),), nested=True),
                    Folder(
                        "snapshots",
                        (
                            Folder(
                                _COMMIT,
                                (Link(".+", target=rf"(\.\./)+blobs/{_ETAG}"),),
                                nested=True,
                            ),
                        ),
                    ),
                    Folder(r"\.no_exist", (File(".+", holds=rb"\A\Z"),), nested=True),
                    Folder("trees", (File(rf"{_COMMIT}\.json"),)),
                    Folder(
                        "blobs",
                        (
                            Lock(_PARTIAL, fresh_is_held=True),
                            Link(_ETAG, target=_SHARED_LINK),
                            File(_ETAG, checksum=_named_checksum),
                        ),
                    ),
                ),
            ),
            Leave(r"\.locks|blobs|CACHEDIR\.TAG|version(_diffusers_cache)?\.txt"),
        ),
        refine=_with_blobs_and_locks,
        source=_SOURCE,
    ),
    Entry(
        key="hf-leftovers",
        tool="Hugging Face",
        title="Hugging Face's leftovers",
        risk="redownload",
        note="Downloads that stopped over an hour ago, and shared blobs that no repository uses.",
        places=_HUB,
        layout=(
            shelves(f"{_REPOSITORY}/blobs", File(_PARTIAL, is_stale), beside=(THE_REST,)),
            shelves(
                f"blobs/{hex_digits(2)}",
                Lock(rf"{_SHA256}\.lock", lambda cursor, name: _is_unlinked(cursor, name[:64])),
                File(rf"(?P<stem>{_SHA256})", _is_unlinked),
                File(rf"(?P<stem>{_SHA256})\.refs", _is_unlinked),
                beside=(THE_REST,),
            ),
            THE_REST,
        ),
        source=_SOURCE,
    ),
    Entry(
        key="hf-datasets",
        tool="Hugging Face",
        title="Prepared data sets",
        risk="keep",
        group="model",
        note="It may be the only copy of data that was made from your files, or by your code.",
        places=_DATASETS,
        name_each=_data_set_name,
        layout=(Leave(r".*\.lock"), Show(".+")),
        source="datasets 5.2.0, builder.py",
    ),
    Entry(
        key="hf-map",
        tool="Hugging Face",
        title="Results of Dataset.map",
        risk="redownload",
        note="They are computed again when your code next calls map or filter.",
        places=_DATASETS,
        layout=(
            shelves(
                r"(?!downloads$).+/.+/\d+\.\d+\.\d+/[0-9a-f]{16,64}",
                File(rf"(?P<stem>cache-{hex_digits(16)})(_\d{{5}}_of_\d{{5}})?\.arrow"),
                beside=(THE_REST,),
            ),
            THE_REST,
        ),
        source="datasets 5.2.0, arrow_dataset.py",
    ),
    Entry(
        key="hf-xet",
        tool="Hugging Face",
        title="Hugging Face's transfer cache",
        risk="safe",
        note="It only speeds up later transfers. Downloaded models are not affected.",
        places=(*_in_home("xet"), "$HF_XET_CACHE"),
        layout=(
            Leave("logs"),
            Shelf(
                r".+-[\w-]{16}",
                (
                    Shelf("shard[-_]cache", (File(rf"{_SHA256}\.mdb"),)),
                    shelves(r"chunk[-_]cache/[\w-]{2}/[\w=-]{40,}", File(r"[\w=-]{20,}")),
                    Leave("staging"),
                ),
            ),
        ),
        source="huggingface_hub, docs manage-cache.md; xet-runtime 1.8.2",
    ),
    Entry(
        key="hf-modules",
        tool="Hugging Face",
        title="Hugging Face's modules and assets",
        risk="keep",
        note="Code that came with models, which you may have edited, and other libraries' files.",
        places=(
            *_in_home("modules"),
            *_in_home("assets"),
            "$HF_MODULES_CACHE",
            "$HF_ASSETS_CACHE",
            "$HUGGINGFACE_ASSETS_CACHE",
        ),
        source="huggingface_hub 2.8.0, constants.py",
    ),
    Entry(
        key="hf-token",
        tool="Hugging Face",
        title="Hugging Face's login",
        risk="keep",
        group="other",
        note="Your access token. Deleting this folder by hand would log you out.",
        places=(*in_cache_home("huggingface"), "$HF_HOME"),
        layout=(Show("token|stored_tokens"), THE_REST),
        source="huggingface_hub 2.8.0, constants.py",
    ),
)
