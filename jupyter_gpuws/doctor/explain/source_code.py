"""Takes out source code, which names errors without reporting them.

That includes the lines of context in a notebook's traceback. The shapes are strict, because a
wrapped message may go on with "if" or "return" at the start of a line.
"""

import re

_STATEMENTS = (
    r"(?:#|//|/\*|(?<= )\*) (?![\w.]{0,80}Error: ).*",
    r"[A-Z_]{1,80} += \d+,?",
    r"(?:raise|throw|throw new) [\w.:]{1,80}\(.*",
    r"(?:if|elif|while|with|except|for|def|class|case) .*:",
    r"(?:\} )?(?:if|else if|while|switch|catch) \(.*[;{)]",
    r"(?:return|assert) .*[\"');]",
    r"import [\w., ]+|from [\w.]+ import [\w, ()*]+",
    r"(?:print|f?printf|warn|echo|grep|re\.\w+|(?:self\.)?(?:warnings|log\w{0,6})\.\w+)"
    r"(?:\(| [\"'-]).*",
    r"[\w.]{1,80} \+?= [rf]?[\"'(\[{].*",
    r"[\w.]{1,80}(?<!Error)(?<!Exception)\([rf]?[\"'].*\)",
    r'""".*"""',
)
_CODE = (
    r"(?m)^(?:[+-](?=  ))?[ \t]{0,80}(?:"
    # A numbered line of IPython's traceback, or of Rich's.
    r"(?:-{1,6}>|❱) {1,4}\d{1,6} .*|(?<=  )\d{1,6} (?:[ │]|[\w.]{1,80}(?:\(| = )).*"
    rf"|(?:\d{{1,6}} {{1,80}})?(?:{'|'.join(_STATEMENTS)})"
    # One piece of a string that goes on for several lines, but not a notebook file's output.
    r"""|(?<=    )[rf]?(?=["'])(?!.*(?:Error: |Warning: |\\n",))"""
    r"""(?:"[^"\n]*"|'[^'\n]*')[,)]{0,3}"""
    r")[ \t]{0,8}$"
)
_LAST_COMMENT = r"  (?:#|//) .*"
_DOCSTRING = r':\n {2,40}r?"""[^"]{0,4000}"""'


def without_code(text: str) -> str:
    return re.sub(_CODE, "", re.sub(_LAST_COMMENT, "", re.sub(_DOCSTRING, ":", text)))
