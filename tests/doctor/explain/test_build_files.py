import pytest

from jupyter_gpuws.doctor.explain import explain
from tests.doctor.explain.samples import codes
from tests.doctor.explain.test_pasted import cut, filled, prefixed

JOB = "#!/bin/bash\n#SBATCH --gres=gpu:1\n"
ARTIFACT = "<dependency><artifactId>{}</artifactId></dependency>\n".format
MIXED = "mixed-cuda-versions"

# Each is a file that is at odds, and a near miss that is not.
FILES = {
    "modules": (
        MIXED,
        JOB + "module load CUDA/12.1.1\nml cuDNN/8.7.0.84-CUDA-11.8.0",
        JOB + "module load CUDA/12.1.1\nml cuDNN/8.9.2.26-CUDA-12.2.0",
    ),
    "old minor versions": (
        MIXED,
        JOB + "module load cuda/10.1\nexport LD_LIBRARY_PATH=/opt/cuda-10.0/lib64",
        JOB + "module load cuda/10.1\n# export LD_LIBRARY_PATH=/opt/cuda-10.0/lib64",
    ),
    "unloading": (
        MIXED,
        JOB + "module load cuda/11.8\nmodule unload gcc\nmodule load cuda/12.4",
        JOB + "module load cuda/11.8\nmodule purge\nmodule load cuda/12.4",
    ),
    "branches": (
        MIXED,
        "if true; then\n  cd x\nfi\nmodule load cuda/11.8 cuda/12.4",
        "if old; then\n  module load cuda/11.8\nelse\n  module load cuda/12.4\nfi",
    ),
    "Maven": (
        MIXED,
        ARTIFACT("nd4j-cuda-11.2") + ARTIFACT("deeplearning4j-cuda-10.2"),
        ARTIFACT("nd4j-cuda-11.2") + f"<!--\n{ARTIFACT('deeplearning4j-cuda-10.2')}-->",
    ),
    "requirements": (
        MIXED,
        "torch==2.3.0+cu118\nnvidia-cudnn-cu12==9.1.0.70",
        "torch==2.3.0+cu121\nnvidia-cudnn-cu12==9.1.0.70\ncupy-cuda12x",
    ),
    "conda": (
        MIXED,
        "dependencies:\n  - pytorch-cuda=12.1\n  - cudatoolkit=11.3",
        "dependencies:\n  - pytorch-cuda=12.1\n  - cuda-toolkit=12.4",
    ),
    "Docker": (
        MIXED,
        "FROM nvidia/cuda:12.4.1-runtime\nRUN pip install \\\n    numpy cupy-cuda11x",
        "FROM nvidia/cuda:11.8.0-devel AS old\nFROM nvidia/cuda:12.4.1-runtime",
    ),
    "torchvision's version": (
        "torchvision-mismatch",
        "torch==2.4.0\ntorchvision==0.16.0",
        "torch==2.4.0\ntorchvision==0.19.0",
    ),
    "a release that is not known": (
        "torchvision-mismatch",
        "pip install torch==2.4.0+cu121 torchvision==0.19.0+cpu",
        "pip install torch==3.0.0 torchvision==0.16.0",
    ),
    "a CPU build": (
        "cpu-only-build",
        JOB + "pip install torch==2.4.0+cpu",
        "pip install torch==2.4.0+cpu",
    ),
    "hidden GPUs": (
        "cuda-visible-devices",
        JOB + 'export CUDA_VISIBLE_DEVICES=""',
        JOB + 'echo "CUDA_VISIBLE_DEVICES= $CUDA_VISIBLE_DEVICES"',
    ),
    "a GPU that is not the job's": (
        "cuda-visible-devices",
        JOB + "CUDA_VISIBLE_DEVICES=3 python train.py",
        JOB + "CUDA_VISIBLE_DEVICES=0 python train.py",
    ),
    "no GPU asked for": (
        "no-gpu",
        "#SBATCH --time=10\nmodule load cuda/12.4",
        "#SBATCH -p a100\nmodule load cuda/12.4",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_at_odds_and_its_near_miss(name):
    code, at_odds, fine = FILES[name]
    assert [(f.code, f.severity) for f in explain(at_odds).findings] == [(code, "warning")]
    assert codes(fine) == []


def test_both_lines_are_quoted():
    (finding,) = explain(FILES["conda"][1]).findings
    assert "“- pytorch-cuda=12.1” and “- cudatoolkit=11.3”" in finding.evidence


def test_wheels_with_their_own_cuda_beside_another_are_only_a_note():
    text = "FROM nvidia/cuda:12.4.1-runtime\nRUN pip install torch==2.3.0+cu118"
    assert [(f.code, f.severity) for f in explain(text).findings] == [(MIXED, "info")]


@pytest.mark.parametrize("wrap", [cut, filled])
@pytest.mark.parametrize("name", ["modules", "old minor versions", "Maven"])
def test_a_wrapped_and_quoted_file(wrap, name):
    text = FILES[name][1]
    assert [w for w in range(24, 60) if codes(prefixed(wrap(text, w), "> ")) != [MIXED]] == []


def test_hiding_the_gpus_is_only_a_note_where_none_is_asked_for():
    (finding,) = explain("CUDA_VISIBLE_DEVICES=-1 python train.py").findings
    assert (finding.code, finding.severity) == ("cuda-visible-devices", "info")
