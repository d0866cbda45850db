import json
from pathlib import Path

import pytest

from jupyter_gpuws.doctor.explain import explain
from jupyter_gpuws.doctor.explain.causes import CAUSES
from jupyter_gpuws.doctor.explain.phrases import phrase
from jupyter_gpuws.doctor.explain.signatures import SIGNATURES
from tests.doctor.explain.samples import CASES, ERRORS, codes

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture
def reports():
    folder = CHECKOUT.parent / "shared" / "data"
    if not (folder / "errors.json").exists():
        pytest.skip("the public error reports are not beside this checkout")
    return folder


def test_the_founding_files(reports):
    expected = json.loads((reports / "founding" / "expected.json").read_text())
    first = {name: codes((reports / "founding" / name).read_bytes())[0] for name in expected}
    assert first == expected


def test_public_reports_have_a_right_code_among_three(reports):
    cases = json.loads((reports / "errors.json").read_text())
    assert cases
    assert [c["text"] for c in cases if not set(codes(c["text"])[:3]) & set(c["codes"])] == []


def test_each_error_gives_its_code_first():
    assert [(code, text) for code, text in CASES if codes(text)[:1] != [code]] == []


def test_every_code_has_samples_signatures_and_a_row_in_the_manual():
    named = {code for each in SIGNATURES for code in each.meaning.codes + each.meaning.follows}
    assert named | {"user-site-shadowing"} == set(CAUSES) == set(ERRORS)
    manual = (CHECKOUT / "docs" / "explain.md").read_text()
    assert [code for code in CAUSES if f"`{code}`" not in manual] == []


def test_every_phrase_compiles_and_has_one_long_gap_at_most():
    for each in SIGNATURES:
        for wording in each.phrases + each.near + each.unless + each.given + each.absent:
            patterns = phrase(wording).patterns
            assert len(patterns) <= 2, wording
            assert not any(pattern.match(b"") for pattern in patterns), wording


def test_the_deciding_line_is_quoted_alone():
    (finding,) = explain("epoch 1\nOSError: [Errno 28] No space left on device\nbye").findings
    assert finding.evidence == "The text says “OSError: [Errno 28] No space left on device”."


def test_a_quote_from_a_long_line_is_cut_around_the_error():
    (finding,) = explain("é x " * 5000 + "CUDA out of memory" + " y" * 5000).findings
    assert "CUDA out of memory" in finding.evidence
    assert len(finding.evidence) < 330


def test_an_undecided_text_says_how_to_tell_its_candidates_apart():
    findings = explain("CUDA driver version is insufficient for CUDA runtime version").findings
    assert [(f.code, f.severity) for f in findings] == [
        ("driver-too-old", "error"),
        ("no-gpu", "warning"),
    ]
    assert [f.title.split()[-1] for f in findings] == ["(likely)", "(possible)"]
    assert all("To tell: nvidia-smi" in f.evidence for f in findings)


@pytest.mark.parametrize(
    ("vague", "deciding", "code"),
    [
        ("cuInit: CUDA_ERROR_NO_DEVICE", "does not match DSO version", "driver-library-mismatch"),
        ("cuda runtime error (30)", "no NVIDIA GPU detected", "no-gpu"),
        ("CUBLAS_STATUS_NOT_INITIALIZED", "device-side assert triggered", "device-side-assert"),
        ("NCCL: Connection reset by peer", "CUDA out of memory", "out-of-memory"),
        ("ncclSystemError", "Call to shm_open failed", "shared-memory"),
    ],
)
def test_a_deciding_line_settles_a_vague_one(vague, deciding, code):
    assert codes(vague) != [code]
    assert codes(f"{vague}\n{deciding}") == codes(f"{deciding}\n{vague}") == [code]


def test_two_errors_are_both_given_and_the_earlier_first():
    assert codes("Disk quota exceeded\nCUDA out of memory") == ["disk-full", "out-of-memory"]


def test_no_driver_comes_before_the_libraries_that_are_missing_with_it():
    text = "libcublas.so.11: cannot open shared object file\nFound no NVIDIA driver"
    assert codes(text) == ["no-gpu", "missing-cuda-library"]


def test_a_harmless_match_does_not_hide_a_real_one():
    harmless = "Allocator (GPU_0_bfc) ran out of memory. This is not a failure.\n"
    text = harmless + "epoch done\n" * 40 + "Allocator (GPU_0_bfc) ran out of memory"
    assert codes(text) == ["out-of-memory"]


def test_the_halves_of_a_phrase_must_be_near_each_other():
    head, tail = "Loaded runtime CuDNN library: 8.1\n", "but source was compiled with: 8.6"
    assert codes(head + "filler line\n" * 100 + tail) == []
    assert codes((head + "filler line\n" * 100) * 3 + head + tail)[0] == "cudnn-version-mismatch"


@pytest.mark.parametrize(
    ("library", "words"),
    [
        ("libcudart.so.10.1", "part of CUDA 10.1"),
        ("libcublas.so.12", "nvidia-cublas-cu12"),
        ("libcudnn_ops_infer.so.8", "part of cuDNN 8"),
        ("libcurand.so.10", "with its own CUDA libraries"),  # its number is not CUDA's
    ],
)
def test_the_fix_names_the_release_of_a_missing_library(library, words):
    (finding,) = explain(f"{library}: cannot open shared object file").findings
    assert words in finding.fix


def test_tensorflows_probe_at_import_is_only_a_note():
    (finding,) = explain(
        "Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot "
        f"open shared object file; LD_LIBRARY_PATH: {'/opt/some/lib:' * 30}\n"
        "Ignore above cudart dlerror if you do not have a GPU set up on your machine."
    ).findings
    assert (finding.code, finding.severity) == ("missing-cuda-library", "info")
