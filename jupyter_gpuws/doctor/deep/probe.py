"""Tries one framework. This text runs in the user's Python, which may be as old as 3.6.

Each function returns the device that it used, and whether that is a GPU.
"""

import ctypes
import importlib
import json
import os
import resource
import signal
import sys
import traceback
from typing import Tuple  # noqa: UP035

Result = Tuple[str, bool]  # noqa: UP006
CPU = ("the CPU", False)


def cuda(expects_gpu: bool) -> Result:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        status = getattr(driver, function)(*arguments)
        if status:
            name, text = ctypes.c_char_p(), ctypes.c_char_p()
            driver.cuGetErrorName(status, ctypes.byref(name))
            driver.cuGetErrorString(status, ctypes.byref(text))
            words = ": ".join(each.value.decode() for each in (name, text) if each.value)
            raise RuntimeError(f"{function} failed with CUDA error {status}: {words}")

    device, context, name = ctypes.c_int(), ctypes.c_void_p(), ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    return name.value.decode(errors="replace"), True


def pytorch(expects_gpu: bool) -> Result:
    torch = importlib.import_module("torch")
    # Where there should be a GPU, insist: is_available() would keep the reason to itself.
    on_gpu = expects_gpu or torch.cuda.is_available()
    ones = torch.ones(1, 1, 4, 4, device="cuda" if on_gpu else "cpu")
    # A convolution needs cuDNN, and a product cuBLAS.
    require(torch.nn.functional.conv2d(ones @ ones, ones).sum().item(), 64)
    return (torch.cuda.get_device_name(0), True) if on_gpu else CPU


def tensorflow(expects_gpu: bool) -> Result:
    tf = importlib.import_module("tensorflow")
    if not tf.executing_eagerly():
        tf.compat.v1.enable_eager_execution()
    ones = tf.ones((4, 4))
    image = tf.reshape(tf.matmul(ones, ones), (1, 4, 4, 1))
    result = tf.nn.conv2d(image, tf.ones((4, 4, 1, 1)), strides=[1, 1, 1, 1], padding="VALID")
    require(result.numpy().sum(), 64)
    return ("GPU " + result.device.rpartition(":")[2], True) if "GPU" in result.device else CPU


def jax(expects_gpu: bool) -> Result:
    jax = importlib.import_module("jax")
    ones = importlib.import_module("jax.numpy").ones((4, 4))
    require((ones @ ones).sum(), 64)
    device = jax.devices()[0]
    return CPU if device.platform == "cpu" else (device.device_kind, True)


def cupy(expects_gpu: bool) -> Result:
    cupy = importlib.import_module("cupy")
    ones = cupy.ones((4, 4), dtype="float32")
    require((ones @ ones).sum(), 64)
    return cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), True


def onnxruntime(expects_gpu: bool) -> Result:
    runtime = importlib.import_module("onnxruntime")
    model = importlib.import_module("onnxruntime.datasets").get_example("sigmoid.onnx")
    wanted = ["CUDAExecutionProvider", "ROCMExecutionProvider"] if expects_gpu else []
    providers = [each for each in wanted if each in runtime.get_available_providers()]
    session = runtime.InferenceSession(model, providers=[*providers, "CPUExecutionProvider"])
    given = session.get_inputs()[0]
    zeros = importlib.import_module("numpy").zeros(given.shape, "float32")
    require(session.run(None, {given.name: zeros})[0].mean(), 0.5)
    # A provider is listed as available even when it cannot load; only the session knows.
    return CPU if session.get_providers()[0].startswith("CPU") else ("the GPU", True)


def require(result: float, expected: float) -> None:
    if not abs(float(result) - expected) < 0.01:
        raise ArithmeticError(f"The result is {result}, not {expected}.")


def main(name: str, site: str, expected: str, seconds: str) -> None:
    signal.alarm(int(seconds))  # in case whoever waits for us is killed
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if site and site not in sys.path:  # the kernel has added it itself
        sys.path.insert(0, site)
    probes = {f.__name__: f for f in (cuda, pytorch, tensorflow, jax, cupy, onnxruntime)}
    try:
        device, on_gpu = probes[name.lower()](expected == "gpu")
    except BaseException as error:
        # Without the frames, which would crowd out the message.
        traceback.print_exception(type(error), error.with_traceback(None), None, limit=0)
        os._exit(1)
    os.write(1, f"\ngpuws-result {json.dumps([str(device), on_gpu])}\n".encode())
    os._exit(0)  # shutting a framework down is slow, and can hang


if __name__ == "__main__":
    main(*sys.argv[1:])
