"""The constants in a Python file, read without running it."""

import ast
from contextlib import suppress
from typing import Any


def assigned_in(code: str) -> dict[str, Any]:
    """By name. A call such as `OrderedDict([...])` counts as its only argument."""
    found = {}
    for statement in ast.parse(code).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if isinstance(value, ast.Call) and len(value.args) == 1:
                    value = value.args[0]
                with suppress(ValueError, TypeError):
                    found[name] = ast.literal_eval(value) if value else None
    return found
