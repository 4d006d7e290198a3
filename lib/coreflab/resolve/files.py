"""A resolver's weights file, of any format version."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import torch
from pydantic import BaseModel, ValidationError
from torch import Tensor, nn

from coreflab.errors import CoreflabError
from coreflab.features.encoders import Encoder, locate_encoder
from coreflab.models.weights import read_tensors

# An encoder is recognised by its vector for this. A hub revision also changes with a README.
PROBE = "Rescuers searched the harbour on Monday"

WEIGHTS = Path(__file__).parent / "weights"
# The revisions that the runs of the older files in WEIGHTS logged. Those files do not hold them,
# and cannot change, since their hashes are in the keys of stored runs.
SHIPPED_REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
}

_Settings = TypeVar("_Settings", bound=BaseModel)


def file_metadata(version: str, settings: BaseModel, encoder: Encoder) -> dict[str, str]:
    """What a resolver's file holds beside its tensors."""
    return {
        "format_version": version,
        "resolver": settings.model_dump_json(),
        "encoder_revision": "" if encoder.folder else encoder.revision,
    }


@dataclass(frozen=True)
class SavedResolver:
    path: Path
    version: str
    tensors: dict[str, Tensor]
    settings_json: str
    encoder_revision: str | None
    """The encoder's hub commit. It is empty for a folder, and `None` in a file up to 0.2.0."""

    @classmethod
    def read(cls, path: Path, versions: Sequence[str]) -> Self:
        """A file of one of these format versions."""
        tensors, metadata = read_tensors(path, "the resolver")
        if "resolver" not in metadata:
            raise CoreflabError(
                f"{path} holds some other model's weights. Give those of a run of "
                "13_article_resolver."
            )
        if (version := metadata.get("format_version")) not in versions:
            raise CoreflabError(
                f"{path} has format version {version}, and this reads {' and '.join(versions)}. "
                "Give it to `resolve` as its model, and upgrade coreflab if that fails too."
            )
        return cls(
            path, str(version), tensors, metadata["resolver"], metadata.get("encoder_revision")
        )

    def settings(self, model: type[_Settings]) -> _Settings:
        try:
            return model.model_validate_json(self.settings_json)
        except ValidationError as error:
            raise CoreflabError(f"Cannot read the resolver in {self.path}: {error}") from error

    def locate_encoder(self, trained_on: str, instead: str | Path | None) -> Encoder:
        """The encoder at the revision that training saw. `fill` checks any other that is found."""
        revision = self.encoder_revision
        if revision is None and self.path.parent.samefile(WEIGHTS):
            revision = SHIPPED_REVISIONS.get(trained_on)
        if instead and (folder := Path(instead).expanduser()).is_dir():
            instead = folder.absolute()  # like the input, it is found from the working directory
        try:
            return locate_encoder(instead or trained_on, revision=None if instead else revision)
        except CoreflabError as error:
            raise CoreflabError(f"{error} `--encoder FOLDER` says where it is.") from error

    def fill(self, resolver: nn.Module, probe: Tensor, encoder: str, trained_on: str) -> None:
        """Load the tensors, if the encoder's vector for `PROBE` is the one that training saw."""
        found, expected = probe.cpu(), self.tensors.get("probe", torch.zeros(0))
        if found.shape != expected.shape or (found - expected).norm() > 0.05 * found.norm():
            raise CoreflabError(
                f"The encoder {encoder} is not the one that {self.path} was trained on. Download "
                f"{trained_on} at the `encoder_revision` that its run logged, and give that "
                "folder as `--encoder`."
            )
        try:
            resolver.load_state_dict(self.tensors)
        except RuntimeError as error:
            raise CoreflabError(
                f"{self.path} is damaged: its tensors are not a resolver's."
            ) from error
