"""`%%gpuinfo`: runs a cell as IPython would, and says what it did with the GPUs."""

from __future__ import annotations

import ast
import os
from inspect import CO_COROUTINE
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError

from jupyter_gpuws.gpu.recording import Recording
from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.usage import describe_usage

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def measure(shell: InteractiveShell, cell: str, output: Output) -> object:
    """Not through `run_cell`, which would swallow the exception that must stop Run All."""
    __tracebackhide__ = True  # the user's code, not ours
    source = shell.transform_cell(cell)
    # Cached, so that tracebacks and compilers such as Triton's can find the source.
    name = shell.compile.cache(source, shell.displayhook.prompt_count, raw_code=cell)
    try:
        tree = shell.transform_ast(shell.compile.ast_parse(source, filename=name))
    except SyntaxError as error:
        raise error.with_traceback(None) from None
    shows_value = shell.ast_node_interactivity != "none" and _shows_last_value(tree, source)
    last: Any = tree.body.pop() if shows_value else None
    compiler: Any = shell.compile  # it remembers the notebook's __future__ imports
    with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        codes = [compiler(tree, name, "exec")]
        codes += [compiler(ast.Expression(last.value), name, "eval")] if last else []
    if any(code.co_flags & CO_COROUTINE for code in codes):
        raise UsageError("%%gpuinfo cannot run a cell that uses await outside a function.")

    result, has_failed, pid = None, True, os.getpid()
    recording = Recording()
    try:
        for code in codes:
            result = eval(code, shell.user_global_ns, shell.user_ns)
        has_failed = False
    finally:
        if os.getpid() == pid:  # and not a process that the cell forked
            usage = recording.finish()
            output.show(usage, describe_usage(usage, has_failed=has_failed))
    return result


def _shows_last_value(tree: ast.Module, source: str) -> bool:
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return False
    line = source.encode().splitlines()[(last.end_lineno or 0) - 1]
    return not line[last.end_col_offset :].lstrip().startswith(b";")
