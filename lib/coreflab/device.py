"""Where tensors live, and with what precision and random state."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from coreflab.errors import warn


@cache
def default_device() -> torch.device:
    """A CUDA GPU if there is one that works, or else the CPU.

    `CUDA_VISIBLE_DEVICES=` forces the CPU.
    """
    if torch.cuda.device_count() == 0:
        return torch.device("cpu")
    try:
        # Only a real computation shows that the driver, this build of torch and the card agree.
        torch.ones(1, device="cuda").add(1).item()
    except Exception as error:  # torch's errors at this point have no other class in common
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        warn(
            f"The GPU cannot be used, so the CPU does the work: {cause}. Install a driver and a "
            "build of torch that suit the card, or hide it with CUDA_VISIBLE_DEVICES=."
        )
        return torch.device("cpu")
    return torch.device("cuda")


def reduced_precision(device: torch.device) -> torch.dtype | None:
    """The type for mixed precision on a GPU. Most CPUs only emulate such types, so `None` there."""
    if device.type != "cuda":
        return None
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


@contextmanager
def torch_seed(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was on every device.

    Dropout and weight initialisation take no generator of their own.
    """
    usable_gpus = torch.cuda.device_count() if default_device().type == "cuda" else 0
    with torch.random.fork_rng(devices=range(usable_gpus)):
        torch.manual_seed(seed)
        yield


def cpu_has_bfloat16() -> bool:
    """Whether work runs on a processor that multiplies bfloat16 numbers in hardware.

    Those do it several times as fast as with 32 bits. Others emulate it, which is slower. Setting
    `COREFLAB_FLOAT32` gives the same numbers as on those others.
    """
    if os.environ.get("COREFLAB_FLOAT32") or default_device().type != "cpu":
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
