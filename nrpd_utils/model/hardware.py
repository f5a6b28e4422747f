"""Choosing the device and the precision."""

import ctypes
import os
import platform
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState

from nrpd_utils.core.errors import SettingsError

DTYPES = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    """accelerate shares its device and precision within a process, so we keep our own, and ask it for neither."""

    accelerator: Accelerator
    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype | None:
        return DTYPES[self.precision]

    @property
    def scaler(self) -> torch.amp.GradScaler:
        """fp16's loss scaler. In any other precision, one that is switched off."""
        return self.accelerator.scaler or torch.amp.GradScaler("cpu", enabled=False)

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
    """Half precision where the hardware does it natively. Emulated, as bf16 is on a T4, it is slower than fp32."""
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
    # accelerate keeps one state for the process, and refuses another precision until that is reset.
    AcceleratorState._reset_state(reset_partial_state=True)
    # It is told of fp16 alone, for the loss scaler: the generator itself decides which parts run in half precision.
    scaling = "fp16" if precision == "fp16" else "no"
    accelerator = Accelerator(cpu=device == "cpu", mixed_precision=scaling, device_placement=False)
    return Hardware(accelerator, accelerator.device, precision)
