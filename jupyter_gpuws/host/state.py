"""Where we keep what must outlast a restart."""

import os


def state_folder() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    state = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
    return os.path.join(state, "jupyter-gpuws")
