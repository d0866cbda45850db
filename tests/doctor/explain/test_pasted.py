import json
import re
import textwrap

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from jupyter_gpuws.doctor.explain import MAX_TEXT_BYTES, explain
from jupyter_gpuws.errors import BadRequest
from tests.doctor.explain.samples import CASES, codes

PREFIXES = [
    "> ",
    "> > ",
    "[rank3]: ",
    "12: ",
    "gpu-node07: ",
    "[1,0]<stderr>:",
    "\x1b[36m(RayTrainWorker pid=431, ip=10.0.0.2)\x1b[0m ",
    "2026-03-01T10:11:12.1234567Z ",
    "[2026-03-01 10:11:12,345] [rank0]: ",
    "Mar  1 10:11:12 node7 python[88]: ",
    "trainer-1  | ",
    "#8 12.34 ",
    "E   ",
]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def cut(text, width):
    lines = text.split("\n")
    return "\n".join(line[at : at + width] for line in lines for at in range(0, len(line), width))


def filled(text, width):
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def prefixed(text, prefix):
    return "\n".join(prefix + line for line in text.split("\n"))


def coloured(text):
    return re.sub(r"\w+", "\x1b[0;31m\\g<0>\x1b[0m", text)


def changed_by(form):
    return [text for _, text in CASES if codes(form(text)) != codes(text)]


@pytest.mark.parametrize("wrap", [cut, filled])
@pytest.mark.parametrize("width", [23, 40, 61])
def test_wrapped(wrap, width):
    assert changed_by(lambda text: wrap(text, width)) == []


@pytest.mark.parametrize("prefix", PREFIXES)
def test_wrapped_with_a_prefix_on_each_line(prefix):
    text = "cuDNN error\nLoaded runtime CuDNN library: 9.1 but source was compiled with: 9.3"
    assert codes(prefixed(cut(text, 19), prefix))[0] == "cudnn-version-mismatch"


def test_coloured():
    assert changed_by(coloured) == []


def test_from_a_notebooks_file():
    text = json.dumps({"traceback": [coloured("RuntimeError: CUDA out of memory")]}, indent=4)
    assert codes(text) == ["out-of-memory"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encoded(encoding):
    text = "état\r\nOSError: Disk quota exceeded\r\n"
    (finding,) = explain(text.encode(encoding)).findings
    assert finding.evidence == "The text says “OSError: Disk quota exceeded”."


def test_utf_16_that_was_read_as_something_else():
    assert codes("CUDA out of memory".encode("utf-16").decode("latin-1")) == ["out-of-memory"]


@given(
    st.sampled_from(CASES),
    st.sampled_from([cut, filled]),
    st.integers(30, 120),
    st.sampled_from(PREFIXES),
    st.sampled_from(ENCODINGS),
)
def test_all_at_once(case, wrap, width, prefix, encoding):
    code, text = case
    text = prefixed(coloured(wrap(text, width)), prefix).replace("\n", "\r\n")
    assert codes(text.encode(encoding))[0] == code


@given(st.text(st.characters()), st.text(st.characters()))
def test_evidence_is_short_and_safe_to_show_whatever_surrounds_the_error(before, after):
    # Hypothesis also draws the strings in our source, and some of those are errors themselves.
    assume(not explain(before).findings and not explain(after).findings)
    (finding,) = explain(f"\x1b[2J\ud800{before}. Disk quota exceeded .{after}\x07").findings
    assert "Disk quota exceeded" in finding.evidence
    assert len(finding.evidence) < 330
    assert not re.search("[\x00-\x1f\ud800-\udfff]", finding.evidence)


@given(st.binary())
def test_any_bytes_are_read(data):
    assert codes(data) == []


@pytest.mark.parametrize("piece", ["a", b"a", "é"])
def test_too_much_is_refused(piece):
    count = MAX_TEXT_BYTES // (2 if piece == "é" else 1) + 1
    with pytest.raises(BadRequest, match="larger than 10 MiB"):
        explain(piece * count)
