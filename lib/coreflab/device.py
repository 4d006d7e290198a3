"""Where tensors live, and with what precision and random state."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def default_device() -> torch.device:
    """A CUDA GPU when there is one, or else the CPU. `CUDA_VISIBLE_DEVICES=` forces the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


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
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
