"""A model's trained tensors on disk, as safetensors."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError
from coreflab.models.scorers import MentionScorer

FORMAT_VERSION = "1"


def trainable_parameters(model: nn.Module) -> int:
    return sum(tensor.numel() for tensor in model.parameters() if tensor.requires_grad)


def write_tensors(tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str]) -> None:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_path(path) as temporary:
        try:
            save_file(on_cpu, temporary, metadata=metadata)
        except SafetensorError as error:
            raise CoreflabError(f"Cannot write {path}: {error}. Is the disk full?") from error


def read_tensors(path: Path, what: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and the metadata. `what` names the content in an error."""
    try:
        with safe_open(path, "pt") as file:
            # Copies, as the file is mapped into memory and may be replaced.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise CoreflabError(f"Cannot read {what} in {path}: {error}") from error
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise CoreflabError(
                f"{path} is damaged: {name} holds numbers that are not finite. Fetch or train "
                f"{what} again."
            )
    return tensors, metadata


def save_weights(model: nn.Module, path: Path) -> None:
    """Write what training changes, and a `MentionScorer`'s buffers and thresholds.

    Frozen parameters are left out, as they come from the encoder's own files.
    """
    metadata = {"format_version": FORMAT_VERSION}
    if isinstance(model, MentionScorer) and model.thresholds:
        metadata["thresholds"] = json.dumps(model.thresholds)
    write_tensors(_trained(model) | _buffers(model), path, metadata)


def load_weights(model: nn.Module, path: Path) -> None:
    """Fill a model, built with the parameters of the run that saved them, from a file."""
    tensors, metadata = read_tensors(path, "the weights")
    if (version := metadata.get("format_version")) != FORMAT_VERSION:
        raise CoreflabError(f"{path} has format version {version}, which this coreflab lacks.")
    wanted = _trained(model) | _buffers(model)
    if {n: t.shape for n, t in wanted.items()} != {n: t.shape for n, t in tensors.items()}:
        raise CoreflabError(
            f"The weights in {path} do not fit this model. Build it with the run's parameters."
        )
    model.load_state_dict(tensors, strict=False)
    if isinstance(model, MentionScorer):
        model.thresholds = json.loads(metadata.get("thresholds", "null"))


def _trained(model: nn.Module) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}


def _buffers(model: nn.Module) -> dict[str, Tensor]:
    """Those of a `MentionScorer` that training may change, such as a batch norm's running means.

    Any other model is built again from its task, and so are sparse matrices and masks of infinity.
    """
    kept = model.state_dict().keys() if isinstance(model, MentionScorer) else ()
    return {
        name: tensor
        for name, tensor in model.named_buffers()
        if name in kept and tensor.layout == torch.strided and tensor.isfinite().all()
    }
