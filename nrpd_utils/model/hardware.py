"""Choosing the device and the precision."""

import ctypes
import os
import platform
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from nrpd_utils.core.errors import SettingsError

DTYPES = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    """A device, and the precision in which the encoder runs on it."""

    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype | None:
        return DTYPES[self.precision]

    @cached_property
    def scaler(self) -> torch.amp.GradScaler:
        """Return the loss scaler, which is switched off in any precision but fp16."""
        return torch.amp.GradScaler("cuda", enabled=self.precision == "fp16")

    @property
    def gpu_memory(self) -> int | None:
        """Return the bytes that a CUDA device has, or None on any other."""
        return torch.cuda.get_device_properties(self.device).total_memory if self.device.type == "cuda" else None

    def describe(self) -> dict[str, str | int]:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else processor_name()
        return {
            "device": self.device.type,
            "name": name,
            "precision": self.precision,
            "threads": torch.get_num_threads(),
        }


def _cpu_info(field: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(field)), "")


def processor_name() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def best_precision(device: str) -> str:
    """Return a half precision where the hardware has one natively, and otherwise fp32.

    An emulated one, as bf16 is on a T4, is slower than fp32.
    """
    if device == "cuda":
        return "bf16" if torch.cuda.get_device_capability()[0] >= 8 else "fp16"
    return "bf16" if device == "cpu" and {"avx512_bf16", "amx_bf16"} & set(_cpu_info("flags").split()) else "fp32"


def reuse_freed_memory() -> None:
    """Stop glibc from handing each large tensor back to the system, which then has to fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 1 << 30)


def choose_device(device: str = "auto") -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        device = os.environ.get("NRPD_DEVICE") or "auto"
    if device == "auto":
        return next(name for name, there in available.items() if there)
    if not available.get(device):
        raise SettingsError(f"device is {device!r}, but torch finds no such device here. Check device and NRPD_DEVICE.")
    return device


def choose_hardware(device: str = "auto", precision: str = "auto", threads: int | None = None) -> Hardware:
    device = choose_device(device)
    if precision == "auto":
        precision = best_precision(device)
    if precision == "fp16" and device != "cuda":
        raise SettingsError("precision=fp16 needs a CUDA device. Set precision=auto.")
    if threads:
        torch.set_num_threads(threads)
    reuse_freed_memory()
    if device == "cuda":
        # What stays in fp32 beside a half-precision encoder may use the tensor cores too.
        torch.backends.cuda.matmul.allow_tf32 = precision != "fp32"
        # cuDNN's attention plans anew for each length of batch, and nearly every batch has another.
        torch.backends.cuda.enable_cudnn_sdp(False)
    return Hardware(torch.device(device), precision)
