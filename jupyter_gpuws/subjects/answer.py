"""What a subject gives to the front end that shows it."""

from collections.abc import Callable
from dataclasses import dataclass

from jupyter_gpuws.render.document import Document
from jupyter_gpuws.workspace.core import Workspace


@dataclass(frozen=True)
class Answer:
    result: object
    document: Document
    succeeded: bool = True


@dataclass(frozen=True)
class Proposal:
    """A change that waits for the user's word. Accepting it does only what `preview` shows."""

    preview: Answer
    label: str
    accept: Callable[[Workspace], Answer]
    declined: Answer
