"""Scans in this process, where a test can look at the tree and step in."""

import os
import tempfile
from pathlib import Path

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.survey import Survey
from jupyter_gpuws.disk.tree import Tree


def scanned(path, threads=None) -> Tree:
    survey = Survey(str(path), threads)
    list(survey.scan())
    return survey.tree


def refreshed(tree: Tree) -> Tree:
    survey = Survey(tree.path, None)
    list(survey.refresh(tree))
    return survey.tree


def updated(tree: Tree, *folders: Path) -> Tree:
    survey = Survey(tree.path, None)
    list(survey.update(tree, [folder.relative_to(tree.path).parts for folder in folders]))
    return survey.tree


def totals(tree: Tree) -> tuple[int, int, int]:
    return tree.bytes[0], tree.apparent[0], tree.files[0]


def folders_of(tree: Tree) -> dict[str, tuple[int, int, int, int]]:
    return {
        tree.path_of(row): (tree.bytes[row], tree.apparent[row], tree.hidden[row], tree.files[row])
        for row in tree.below(0)
        if tree.kind(row) == t.FOLDER
    }


def tick() -> None:
    """Waits until the filesystem's coarse clock has moved, so that the next change shows."""
    with tempfile.TemporaryFile() as file:
        before = os.fstat(file.fileno()).st_ctime_ns
        while os.fstat(file.fileno()).st_ctime_ns == before:
            os.utime(file.fileno())
