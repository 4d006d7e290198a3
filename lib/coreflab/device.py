"""The one place that decides where tensors live."""

import torch


def default_device() -> torch.device:
    """A CUDA GPU when there is one, or else the CPU. `CUDA_VISIBLE_DEVICES=` forces the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
