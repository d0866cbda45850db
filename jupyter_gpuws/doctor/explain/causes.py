"""Each finding code in words: what it is, what a user without root can do, and how to tell."""

from jupyter_gpuws.doctor.explain.types import Cause

CAUSES = {
    "no-gpu": Cause(
        "No GPU is available to this process",
        "Start on a machine that has one: choose a GPU runtime, ask Slurm for one (--gres=gpu:1; "
        "login nodes have none), or start the container with --gpus all (Apptainer: --nv). If it "
        "should have one, tell your administrator: “nvidia-smi finds no GPU or no driver here.”",
        "nvidia-smi, run in the same place, is missing or lists no GPU.",
    ),
    "uvm-module": Cause(
        "The nvidia_uvm kernel module is missing or stuck",
        "Shut down your kernels and try again; nvidia-modprobe -u -c 0 loads the module without "
        "root where it is installed. Otherwise tell your administrator: “CUDA cannot start. "
        "Please reload nvidia_uvm, and check that /dev/nvidia-uvm exists and reaches containers.”",
        "nvidia-smi works, but /dev/nvidia-uvm is missing, or the machine has been suspended.",
    ),
    "driver-too-old": Cause(
        "The driver is too old for this CUDA build",
        "Install a build of the framework (or take an image) for the CUDA version that nvidia-smi "
        "shows, or an older one. Or ask your administrator: “Please update the NVIDIA driver; it "
        "is older than the CUDA release that I need.”",
        "nvidia-smi works, and its CUDA version has a lower first number than the framework's.",
    ),
    "driver-library-mismatch": Cause(
        "The driver's kernel module and its libraries are of different versions",
        "Take any folder with its own libcuda.so (such as cuda/compat) out of LD_LIBRARY_PATH. If "
        "there is none, tell your administrator: “The loaded NVIDIA module and its libraries "
        "differ. Please restart the machine, and repair the driver's packages if that fails.”",
        "nvidia-smi reports a driver/library version mismatch.",
    ),
    "ptx-newer-than-driver": Cause(
        "The GPU code was made by a CUDA toolkit newer than the driver",
        "Install or compile the package with a toolkit no newer than the CUDA version that "
        "nvidia-smi shows; here the second number counts too. Or ask your administrator: “Please "
        "update the NVIDIA driver to match the toolkit.”",
        "nvcc --version, or the package's build, is newer than the CUDA version in nvidia-smi.",
    ),
    "forward-compat-unsupported": Cause(
        "CUDA's forward-compatibility library is in use on a GPU that does not support it",
        "Take the cuda/compat folder out of LD_LIBRARY_PATH, or use an image for the driver's own "
        "CUDA version. If there is no such folder, tell your administrator: “The NVIDIA driver's "
        "libraries are newer than its loaded module. Please restart the machine.”",
        "ldconfig -p or LD_LIBRARY_PATH shows a libcuda.so in a folder named compat.",
    ),
    "container-lost-gpu-access": Cause(
        "The container has lost access to its GPU",
        "Save your work, then stop and start your server or container. If it happens again, tell "
        "your administrator: “Running containers lose their GPUs when systemd reloads on the "
        "host. Please pass the devices explicitly or through CDI.”",
        "the GPU worked earlier in this container, and nvidia-smi now says Unknown Error.",
    ),
    "fabric-manager-not-running": Cause(
        "NVIDIA's Fabric Manager is not running",
        "Use another node, and tell your administrator: “CUDA gives error 802. Please start "
        "nvidia-fabricmanager, in the same version as the driver.”",
        "the machine has NVSwitch, and systemctl status nvidia-fabricmanager is not active.",
    ),
    "cuda-visible-devices": Cause(
        "The GPU that was asked for is hidden or does not exist",
        "Remove or correct whatever sets CUDA_VISIBLE_DEVICES (in a Slurm job, leave it as it "
        "is), and restart the kernel. The visible GPUs are numbered from 0: with one, use cuda:0.",
        "nvidia-smi lists GPUs, but CUDA_VISIBLE_DEVICES is empty, -1 or names none of them.",
    ),
    "cpu-only-build": Cause(
        "The framework was built without GPU support",
        "Uninstall it and install its CUDA build in this environment (a torch whose version does "
        "not end in +cpu, tensorflow[and-cuda], jax[cuda12], onnxruntime-gpu), then restart the "
        "kernel. Check that no requirements file puts the CPU build back.",
        "nvidia-smi works, but gpuws versions shows a build without CUDA.",
    ),
    "gpu-unsupported-by-build": Cause(
        "The build has no code for this GPU",
        "For a new GPU install a build for a newer CUDA (12.8 or later for Blackwell); for an old "
        "one, an older build (CUDA 13 needs compute capability 7.5). Rebuild your own extensions "
        "on this GPU, or with its capability in TORCH_CUDA_ARCH_LIST.",
        "the GPU's compute capability (gpuws gpu) is outside those that the build lists.",
    ),
    "cudnn-arch-mismatch": Cause(
        "cuDNN cannot do this on this GPU",
        "Try float32: an older GPU may lack just one feature, such as half precision. Otherwise "
        "install a build with an older cuDNN (from 9.11 it needs compute capability 7.5), turn "
        "cuDNN off, or use a newer GPU.",
        "the same code runs in float32, or on a newer GPU.",
    ),
    "cudnn-version-mismatch": Cause(
        "This cuDNN is not the version that the framework was built for",
        "Install the cuDNN that the framework asks for in your own environment (the same first "
        "number, and a second at least as high), and take any other out of LD_LIBRARY_PATH and "
        "your loaded modules. Then restart the kernel.",
        "even a tiny convolution fails on an empty GPU; gpuws versions lists each cuDNN.",
    ),
    "missing-cuda-library": Cause(
        "A CUDA library cannot be found",
        "Install the framework with its own CUDA libraries (tensorflow[and-cuda], jax[cuda12], "
        "onnxruntime-gpu[cuda,cudnn]), or load the module or conda package of the CUDA and cuDNN "
        "that it was built for. LD_LIBRARY_PATH must be set before Python starts.",
        "an earlier line names a library that could not be loaded, or gpuws versions lacks one.",
    ),
    "library-shadowed": Cause(
        "Another copy of a CUDA library is loaded in place of the right one",
        "Start Python without other CUDA folders on LD_LIBRARY_PATH (unset it, or unload the CUDA "
        "modules), so that the framework finds its own. If that does not help, reinstall the "
        "framework: another package may have replaced its NVIDIA libraries.",
        "the error goes away under env -u LD_LIBRARY_PATH; gpuws doctor names the copy that wins.",
    ),
    "mixed-cuda-versions": Cause(
        "Parts for different CUDA versions are mixed",
        "Choose one CUDA version, and keep only the modules, paths and packages made for it.",
        "gpuws versions, module list or pip list shows parts for more than one CUDA.",
    ),
    "nvcc-mismatch": Cause(
        "The CUDA compiler does not fit the framework or the GPU",
        "Load the module, or install conda's cuda-toolkit, of the CUDA version that the framework "
        "was built with, and point CUDA_HOME and PATH at it. Or install the framework's build for "
        "the compiler that you have. Then build again from clean.",
        "nvcc --version differs from the framework's CUDA version, or is older than the GPU.",
    ),
    "torchvision-mismatch": Cause(
        "torchvision or torchaudio was built for another PyTorch",
        "Uninstall torch, torchvision and torchaudio, install them again in one command and from "
        "one source, and restart the kernel.",
        "their versions end differently (+cu118, +cpu), or pip check complains about them.",
    ),
    "extension-mismatch": Cause(
        "A compiled extension was built for another PyTorch",
        "Install the extension's build for your PyTorch and CUDA, or compile it again: pip install "
        "--force-reinstall --no-deps --no-cache-dir --no-build-isolation, and its name.",
        "PyTorch was changed after the extension was installed.",
    ),
    "user-site-shadowing": Cause(
        "A package in ~/.local hides the environment's own",
        "Set PYTHONNOUSERSITE=1 before Python starts (for a kernel, under env in its kernel.json), "
        "and install what is then missing into the environment.",
        "the error goes away, or changes, under python -s.",
    ),
    "out-of-memory": Cause(
        "The GPU ran out of memory",
        "Restart this kernel, with no other notebook holding the GPU (%gpuinfo lists them). If "
        "it still does not fit, lower the batch size or sequence length, use mixed precision, and "
        "evaluate without gradients.",
        "it works with a much smaller batch, or gpuws gpu shows the memory nearly full.",
    ),
    "device-side-assert": Cause(
        "A check failed inside GPU code, usually on an index out of range",
        "Check that labels are below the number of classes and token ids below the embedding's "
        "size. Restart the kernel, since CUDA stays broken after this, and run one batch on the "
        "CPU or with CUDA_LAUNCH_BLOCKING=1 to see the real line.",
        "the same batch on the CPU raises an error about an index or a value.",
    ),
    "illegal-memory-access": Cause(
        "GPU code used memory that is not its own",
        "Restart the kernel and run with CUDA_LAUNCH_BLOCKING=1 to see the real line. Look there "
        "for an index out of range, tensors on different GPUs, or an extension to rebuild.",
        "with CUDA_LAUNCH_BLOCKING=1 it fails at the same operation each time.",
    ),
    "fork-after-cuda-init": Cause(
        "A process was forked after CUDA had started",
        "Keep a Dataset's tensors on the CPU and move them in the training loop, or set "
        "num_workers=0. Start your own processes with the spawn method. With notebook_launcher, "
        "restart the kernel and touch no GPU before launching.",
        "it fails only in a worker, and works with num_workers=0 or in one process.",
    ),
    "shared-memory": Cause(
        "Shared memory (/dev/shm) is too small, full or not writable",
        "Use fewer DataLoader workers (num_workers=0 needs none); for NCCL, set "
        "NCCL_SHM_DISABLE=1. Start your own container with --shm-size=8g, or ask your "
        "administrator: “Please give my container a larger, writable /dev/shm.”",
        "df -h /dev/shm shows 64M, or fills while it runs.",
    ),
    "nccl-duplicate-gpu": Cause(
        "Two ranks use the same GPU",
        "Start no more processes on a node than it has visible GPUs, and in each call "
        "torch.cuda.set_device with its LOCAL_RANK before any other use of the GPU.",
        "with NCCL_DEBUG=WARN the log says Duplicate GPU detected.",
    ),
    "nccl-network": Cause(
        "The ranks cannot reach each other",
        "Read the first error of every rank: one that dies looks like a broken network to the "
        "rest. Then set NCCL_SOCKET_IFNAME to the interface that joins the nodes, check "
        "MASTER_ADDR and MASTER_PORT, and try NCCL_IB_DISABLE=1 or NCCL_P2P_DISABLE=1. If those "
        "fail, ask your administrator: “Which interface and ports may jobs use between nodes?”",
        "with NCCL_DEBUG=INFO the first warning is about a socket or InfiniBand.",
    ),
    "disk-full": Cause(
        "The disk, or your quota, is full",
        "gpuws disk shows what fills it, and gpuws clean frees what is safe to delete. Point "
        "TMPDIR, HF_HOME or your checkpoints at a larger volume, or ask your administrator for "
        "more room. Write the failed file again: it is incomplete.",
        "df -h or df -i on the folder being written, or your quota, shows no room.",
    ),
    "gpu-busy": Cause(
        "The GPU is taken by another process",
        "Shut down the notebook that holds it (gpuws gpu lists them), or take another GPU. If "
        "nothing does, tell your administrator: “The GPU refuses new processes. Please check its "
        "compute mode, or reset it.”",
        "nvidia-smi shows the compute mode E. Process, and a process on that GPU.",
    ),
    "gpu-fault": Cause(
        "The GPU or its driver has failed",
        "Use another GPU or node, and tell your administrator: “A GPU here reports a hardware "
        "error. Please look for Xid lines in the kernel's log, and reset or replace it.”",
        "nvidia-smi shows ERR!, uncorrectable ECC errors or a missing GPU.",
    ),
}
