"""Runs cells in a real kernel, with no %load_ext."""

import subprocess

import nbformat


def execute(notebook, folder, *flags, prefix=()):
    """In a process of its own, so that nbclient's event loop stays out of this one."""
    path = folder / "notebook.ipynb"
    nbformat.write(notebook, path)
    command = [*prefix, "jupyter", "execute", "--inplace", "--kernel_name=python3", *flags, path]
    subprocess.run(command, check=True, cwd=folder)
    return [cell.outputs for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def run(scratch, *cells, flags=(), prefix=()):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    return execute(notebook, scratch / "tmp", *flags, prefix=prefix)


def text_of(outputs):
    return "".join(each.get("text") or each["data"]["text/plain"] for each in outputs)
