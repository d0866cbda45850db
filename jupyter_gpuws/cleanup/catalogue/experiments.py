"""What experiment trackers keep. Most of it exists nowhere else."""

from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.places import in_cache_home, in_data_home, in_temporary_folder
from jupyter_gpuws.cleanup.shapes import THE_REST, File, Show, hex_digits, shelves
from jupyter_gpuws.host.cursor import Cursor


def _holds_runs(cursor: Cursor, name: str) -> bool:
    with cursor.inside([name]):
        return any(each.startswith(("run-", "offline-run-")) for each in cursor.names())


ENTRIES = (
    Entry(
        key="wandb",
        tool="W&B",
        title="W&B's downloaded artifacts",
        risk="redownload",
        note="They are downloaded again on next use, if the project still has them.",
        places=(*in_cache_home("wandb"), "$WANDB_CACHE_DIR"),
        layout=(
            shelves(
                "artifacts",
                shelves(f"obj/md5|xxh128|etag/{hex_digits(2)}", File("[0-9a-f]{30}|[0-9a-f]{62}")),
                THE_REST,
            ),
            THE_REST,
        ),
        source="wandb 0.32.0, artifact_file_cache.py",
    ),
    Entry(
        key="wandb-staging",
        tool="W&B",
        title="W&B's uploads in waiting",
        risk="keep",
        group="other",
        note="Copies of artifacts that may never have been uploaded.",
        places=(*in_data_home("wandb/artifacts/staging"), "$WANDB_DATA_DIR/artifacts/staging"),
        source="wandb 0.32.0, staging.py",
    ),
    Entry(
        key="wandb-runs",
        tool="W&B",
        title="W&B's runs",
        risk="keep",
        group="other",
        note="Offline runs exist only here. To upload them, run: wandb sync",
        sought=r"\.?wandb",
        layout=(Show(r"\.?wandb", _holds_runs),),
        name_each=lambda path: f"W&B's runs in {path}",
        source="wandb 0.32.0, cli/clean.py",
    ),
    Entry(
        key="ray",
        tool="Ray",
        title="Ray's sessions",
        risk="keep",
        group="other",
        note="A session may be live, and holds your jobs' logs.",
        places=(*in_temporary_folder("ray"), "$RAY_TMPDIR/ray"),
        source="Ray 2.58.0, node.py",
    ),
    Entry(
        key="ray-results",
        tool="Ray",
        title="Ray's results",
        risk="keep",
        group="other",
        note="Your runs' checkpoints.",
        places=("~/ray_results",),
        source="Ray Train, constants",
    ),
)
