import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch

from cueword.core.errors import CuewordError, note

HOST = "cpu"
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _KEPT_BYTES = -1, -3, 2**29  # the first two are from malloc.h

in_int8: ContextVar[bool] = ContextVar("in_int8", default=False)  # whether frozen layers multiply in int8


def choose_device(name: str = "auto", gpu: int | None = None) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise CuewordError(f"the device must be auto, cpu or cuda, not {name!r}")
    if name == "cpu" or (name == "auto" and not _can_use_gpu(gpu)):
        return torch.device("cpu")
    if fault := _gpu_fault(gpu):
        raise CuewordError(f"the device is cuda, but {fault}. Choose the device cpu to do without")
    torch.backends.cudnn.allow_tf32 = False  # cuDNN would otherwise keep only 10 bits of float32's 23
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles attention again for every batch's lengths
    return _cuda(gpu)


def _cuda(gpu: int | None) -> torch.device:
    return torch.device("cuda" if gpu is None else f"cuda:{gpu}")


@cache
def _can_use_gpu(gpu: int | None) -> bool:
    if not torch.cuda.is_available():
        return False
    if fault := _gpu_fault(gpu):
        note(f"using the CPU, since {fault}")
    return not fault


def _gpu_fault(gpu: int | None) -> str:
    """torch calls a GPU available even if its build has no code for that GPU, so this runs some."""
    if not torch.cuda.is_available():
        return "torch finds no GPU here"
    try:
        torch.ones(1, device=_cuda(gpu)).add_(1).item()
    except (RuntimeError, AssertionError) as error:
        return f"torch {torch.__version__} cannot run on this GPU ({str(error).strip().splitlines()[0]})"
    return ""


@contextmanager
def one_thread() -> Iterator[None]:
    """For a shard of work: the last bits of a sum depend on how many threads share it."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def on_host(tensor: torch.Tensor) -> bool:
    """Whether looking at its values is free. Elsewhere the host would wait for all the work that is queued."""
    return tensor.device.type == HOST


def has_bf16(device: torch.device) -> bool:
    """In its hardware. Elsewhere torch imitates it, which is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(False))
    return any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))


@contextmanager
def lowered_precision(precision: str, device: torch.device) -> Iterator[None]:
    """For responding: matrix products in int8 on a CPU, or in bf16 on a GPU. On the other device they stay float32."""
    in_bf16 = precision == "bf16" and device.type == "cuda" and has_bf16(device)
    token = in_int8.set(precision == "int8")
    try:
        with torch.autocast(device.type, torch.bfloat16, in_bf16):
            yield
    finally:
        in_int8.reset(token)


@cache
def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system when they are freed, and the next step pays to have them cleared."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_MMAP_THRESHOLD, _TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _KEPT_BYTES)
