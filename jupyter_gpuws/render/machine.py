"""Versions in words."""

from jupyter_gpuws.host.figures import UNKNOWN
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import short_path
from jupyter_gpuws.stack.types import Versions


def describe_versions(versions: Versions, *, brief: bool = False) -> Document:
    rows: list[Row] = [["Python", versions.python, Cell("", short_path(versions.executable))]]
    missing = []
    for component in versions.components:
        if component.source is None:
            missing.append(component.name)
            continue
        where = None if brief or not component.path else short_path(component.path)
        rows.append([component.name, component.version or UNKNOWN, Cell(component.source, where)])
    if brief:
        rows[0][2] = ""
    columns = (Column(""), Column("", "code"), Column(""))
    document: Document = [Heading("Versions", "of this Python"), Table(columns, rows)]
    if missing:
        document.append(Line(f"Not found: {', '.join(missing)}", "quiet"))
    return document + [Line(problem, "warning") for problem in versions.problems]
