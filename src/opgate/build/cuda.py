"""What the CUDA driver says of this machine's cards."""

import ctypes
import shutil
import subprocess
from contextlib import suppress
from functools import cache

from opgate import windows

_MAJOR, _MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*, from cuda.h


@cache
def capabilities() -> list[str]:
    """For each card, its compute capability as CMake writes it, such as 90."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if windows.IS_HOST else "libcuda.so.1")
    except OSError:
        return []
    count, device, value = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()

    def attribute(index: int, name: int) -> int:
        driver.cuDeviceGet(ctypes.byref(device), index)
        driver.cuDeviceGetAttribute(ctypes.byref(value), name, device)
        return value.value

    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    return [f"{attribute(one, _MAJOR)}{attribute(one, _MINOR)}" for one in range(count.value)]


@cache
def architectures(compiler: str | None) -> str:
    """Those of the cards here that the compiler has machine code for.

    Without that, the driver must compile PTX, which it refuses if it is older than the toolkit.
    """
    if not (compiler and capabilities() and (program := shutil.which(compiler))):
        return ""
    with suppress(OSError):
        known = subprocess.run([program, "--list-gpu-code"], capture_output=True).stdout.split()
        return ";".join(one for one in sorted({*capabilities()}) if f"sm_{one}".encode() in known)
    return ""
