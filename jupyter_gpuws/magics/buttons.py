"""The buttons under a cleanup's preview. Each deletes only the ids that the preview showed."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import ipywidgets as widgets
from IPython.display import display

from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.cleanup import describe_caches, describe_clean, free_label, trash_warning
from jupyter_gpuws.render.document import Document, Line
from jupyter_gpuws.render.html import to_html
from jupyter_gpuws.render.progress import describe_progress
from jupyter_gpuws.render.words import counted, size
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.workspace.core import Workspace

_WITHOUT_WIDGETS = "Buttons need a running kernel. %gpuinfo clean --yes frees the caches without."


class CleanButtons:
    def __init__(self, workspace: Workspace, output: Output, ids: Sequence[str]) -> None:
        self._workspace = workspace
        self._output = output
        self._chosen = ids
        self._message = widgets.HTML()
        self._row = widgets.HBox(layout={"flex_flow": "row wrap"})

    def show(self) -> None:
        self._preview()
        if self._row.children:
            bundle = widgets.VBox([self._message, self._row])._repr_mimebundle_()
            display(bundle | {"text/plain": _WITHOUT_WIDGETS}, raw=True)

    def _preview(self) -> None:
        document, buttons = self._preview_chosen() if self._chosen else self._preview_all()
        if self._workspace.settings.read_only:
            document.append(Line("Nothing can be deleted: the read_only setting is on.", "quiet"))
            buttons = []
        self._output.draw(document)
        self._row.children = buttons

    def _preview_all(self) -> tuple[Document, list[widgets.Button]]:
        inventory = self._workspace.inventory()
        safe, trash = inventory.caches.one_click, inventory.trash(limit=0)
        buttons = []
        if safe:
            free = partial(self._clean, [item.id for item in safe], confirm=False)
            buttons.append(self._button(free_label(safe), free, "primary"))
        if trash.item_count:
            label = f"Delete {counted(trash.item_count, 'item')}"
            ask = partial(self._ask, f"Empty the Trash? {trash_warning(trash)}", label, trash.ids)
            buttons.append(self._button("Empty Trash…", ask))
        return describe_caches(inventory.caches, ids=False), buttons

    def _preview_chosen(self) -> tuple[Document, list[widgets.Button]]:
        result = self._workspace.clean(self._chosen, dry_run=True)
        ids = [item.id for item in result.items if item.status == "planned"]
        label = f"Delete {counted(len(ids), 'item')} ({size(result.freed_bytes)})"
        delete = self._button(label, partial(self._clean, ids, confirm=True), "danger")
        return describe_clean(result), [delete] if ids else []

    def _ask(self, question: str, label: str, ids: Sequence[str]) -> None:
        earlier = self._row.children

        def go_back() -> None:
            self._say([])
            self._row.children = earlier

        self._say([Line(question, "warning")])
        delete = self._button(label, partial(self._clean, ids, confirm=True), "danger")
        self._row.children = [self._button("Cancel", go_back), delete]

    def _clean(self, ids: Sequence[str], *, confirm: bool) -> None:
        earlier, self._row.children = self._row.children, []
        try:
            # The notebook may have been open for days, so the settings are read again.
            self._workspace = Workspace(load_settings(), stop=threading.Event())
            watched = replace(self._workspace, on_progress=self._show_progress)
            self._say(describe_clean(watched.clean(ids, confirm=confirm)))
            if not self._chosen:
                self._workspace = replace(self._workspace, stop=None)
                self._preview()
        except WorkspaceError as error:
            self._say([Line(str(error), "warning")])
            self._row.children = earlier

    def _show_progress(self, progress: object) -> None:
        self._say([Line(f"{describe_progress(progress)}. Interrupt the kernel to stop.", "quiet")])

    def _say(self, document: Document) -> None:
        self._message.value = to_html(document) if document else ""

    def _button(self, label: str, action: Callable[[], None], style: str = "") -> widgets.Button:
        button = widgets.Button(description=label, button_style=style, layout={"width": "auto"})
        # A busy kernel queues clicks, so one may arrive after its button has gone.
        button.on_click(lambda _: action() if button in self._row.children else None)
        return button
