"""Versions in words."""

import os

from jupyter_gpuws.host.figures import UNKNOWN
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import short_path, short_paths
from jupyter_gpuws.stack.types import Component, Library, Versions

_COLUMNS = (Column(""), Column("", "code"), Column(""))


def describe_versions(versions: Versions, *, brief: bool = False) -> Document:
    python = "" if brief else short_path(versions.executable)
    rows: list[Row] = [["Python", versions.python, python]]
    rows += [_component(each, brief) for each in versions.components if each.source]
    document: Document = [Heading("Versions", f"of {versions.whose}"), Table(_COLUMNS, rows)]
    if missing := [each.name for each in versions.components if each.source is None]:
        document.append(Line(f"Not found: {', '.join(missing)}", "quiet"))
    if versions.modules and not brief:
        document.append(Line(f"Modules: {', '.join(versions.modules)}", "quiet"))
    document += [Line(short_paths(problem), "warning") for problem in versions.problems]
    if versions.libraries and not brief:
        libraries = Table(_COLUMNS, [_library(each) for each in versions.libraries])
        document += [Heading("Loaded libraries", "what is really in its memory"), libraries]
    return document


def _component(component: Component, brief: bool) -> Row:
    source = f"{component.source}, loaded" if component.loaded else component.source or ""
    if brief:
        origin = Cell(source, component.detail and component.detail.partition(",")[0])
    else:
        origin = Cell(source, component.path and short_path(component.path), component.detail)
    return [component.name, component.version or UNKNOWN, origin]


def _library(library: Library) -> Row:
    folder = short_path(os.path.dirname(library.path))
    return [library.name, library.version or UNKNOWN, folder]
