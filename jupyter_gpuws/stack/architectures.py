"""The GPUs that a PyTorch was compiled for. Its documents disagree with its wheels."""

import re

_CHUNK_BYTES = 4 * 1024 * 1024
_LONGEST = 1024
_FIRST = re.compile(rb"sm_\d\d")
_LIST = re.compile(rb"(?:(?:sm|compute)_\d{2,3}[af]? ?)+")


def compiled_for(library: str) -> tuple[str, ...]:
    """What `torch.cuda.get_arch_list()` returns is one C string in libtorch_python.so."""
    longest, data = b"", b""
    try:
        with open(library, "rb") as file:
            while b" " not in longest and (chunk := file.read(_CHUNK_BYTES)):
                data = data[-_LONGEST:] + chunk
                for match in _FIRST.finditer(data):
                    start = data.rfind(b"\0", max(match.start() - _LONGEST, 0), match.start())
                    end = data.find(b"\0", match.end(), match.end() + _LONGEST)
                    if min(start, end) >= 0 and _LIST.fullmatch(data, start + 1, end):
                        longest = max(longest, data[start + 1 : end], key=len)
    except OSError:
        return ()
    return tuple(longest.decode().split())
