"""A model's trained tensors on disk, as safetensors."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError

FORMAT_VERSION = "1"


def trainable_parameters(model: nn.Module) -> int:
    return sum(tensor.numel() for tensor in model.parameters() if tensor.requires_grad)


def save_weights(model: nn.Module, path: Path) -> None:
    """Write the tensors that training changes; frozen ones come from the encoder's own files."""
    tensors = {
        name: tensor.detach().cpu().contiguous()
        for name, tensor in model.named_parameters()
        if tensor.requires_grad
    }
    with atomic_path(path) as temporary:
        save_file(tensors, temporary, metadata={"format_version": FORMAT_VERSION})


def load_weights(model: nn.Module, path: Path) -> None:
    """Fill a model, built with the parameters of the run that saved them, from a file."""
    try:
        with safe_open(path, "pt") as file:
            version = (file.metadata() or {}).get("format_version")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise CoreflabError(f"Cannot read the weights in {path}: {error}") from error
    if version != FORMAT_VERSION:
        raise CoreflabError(f"{path} has format version {version}, which this coreflab lacks.")
    wanted = {name: t.shape for name, t in model.named_parameters() if t.requires_grad}
    if wanted != {name: tensor.shape for name, tensor in tensors.items()}:
        raise CoreflabError(
            f"The weights in {path} do not fit this model. Build it with the run's parameters."
        )
    model.load_state_dict(tensors, strict=False)
