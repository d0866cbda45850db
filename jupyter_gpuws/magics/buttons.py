"""The buttons under a preview. Each does only what the preview showed."""

import threading
from collections.abc import Callable
from functools import partial

import ipywidgets as widgets
from IPython.display import display

from jupyter_gpuws.cleanup.inventory import Focus
from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.caches import describe_quick_wins, free_label
from jupyter_gpuws.render.document import Document, Line
from jupyter_gpuws.render.html import to_html
from jupyter_gpuws.render.progress import describe_progress
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.subjects.changing import delete_items, propose_emptying
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Workspace

_WITHOUT_WIDGETS = "Buttons need a running kernel. With --yes the magic goes ahead without them."


class Buttons:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._message = widgets.HTML()
        self._row = widgets.HBox(layout={"flex_flow": "row wrap"})

    def offer(self, proposal: Proposal) -> None:
        self._output.draw(proposal.preview.document)
        accept = partial(self._carry_out, proposal.accept, lambda _: self._output.clear())
        self._row.children = [self._button(proposal.label, accept, "danger")]
        self._display()

    def offer_quick_wins(self, workspace: Workspace) -> None:
        self._preview_quick_wins(workspace)
        if self._row.children:
            self._display()

    def _preview_quick_wins(self, workspace: Workspace) -> None:
        caches = Cleaning(workspace).inventory().caches
        trash = Cleaning(workspace).inventory(Focus("trash")).trash(limit=0)
        self._output.draw(describe_quick_wins(caches))
        buttons = []
        if safe := caches.one_click:
            free = partial(delete_items, [item.id for item in safe])
            act = partial(self._carry_out, free, self._preview_quick_wins)
            buttons.append(self._button(free_label(safe), act, "primary"))
        if trash.item_count:
            buttons.append(
                self._button("Empty Trash…", partial(self._ask, propose_emptying(trash)))
            )
        self._row.children = buttons

    def _ask(self, proposal: Proposal) -> None:
        earlier = self._row.children

        def go_back() -> None:
            self._say([])
            self._row.children = earlier

        self._say(proposal.preview.document)
        accept = partial(self._carry_out, proposal.accept, self._preview_quick_wins)
        self._row.children = [
            self._button("Cancel", go_back),
            self._button(proposal.label, accept, "danger"),
        ]

    def _carry_out(
        self, accept: Callable[[Workspace], Answer], afterwards: Callable[[Workspace], None]
    ) -> None:
        earlier, self._row.children = self._row.children, []
        try:
            settings = load_settings()  # again: the notebook may have been open for days
            watched = Workspace(settings, on_progress=self._show_progress, stop=threading.Event())
            self._say(accept(watched).document)
            afterwards(Workspace(settings))
        except WorkspaceError as error:
            self._say([Line(str(error), "warning")])
            self._row.children = earlier

    def _show_progress(self, progress: object) -> None:
        self._say([Line(f"{describe_progress(progress)}. Interrupt the kernel to stop.", "quiet")])

    def _say(self, document: Document) -> None:
        self._message.value = to_html(document) if document else ""

    def _display(self) -> None:
        bundle = widgets.VBox([self._message, self._row])._repr_mimebundle_()
        display(bundle | {"text/plain": _WITHOUT_WIDGETS}, raw=True)

    def _button(self, label: str, action: Callable[[], None], style: str = "") -> widgets.Button:
        button = widgets.Button(description=label, button_style=style, layout={"width": "auto"})
        # A busy kernel queues clicks, so one may arrive after its button has gone.
        button.on_click(lambda _: action() if button in self._row.children else None)
        return button
