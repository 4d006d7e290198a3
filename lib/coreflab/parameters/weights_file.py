"""What a run logs of a stored resolver, read without loading its tensors."""

import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from safetensors import SafetensorError, safe_open

from coreflab.errors import CoreflabError
from coreflab.features.embeddings.local_files import content_hash
from coreflab.features.encoders import Encoder, locate_encoder
from coreflab.workspace import Workspace

_SHIPPED = ("english", "english_fast", "dutch", "version2")
_FORMAT_VERSIONS = ("2", "3")


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    language: str
    encoder: Encoder

    @classmethod
    def locate(cls, source: str, encoder: str | None = None) -> Self:
        """From a shipped model's name or a path. `encoder` replaces the file's name for it."""
        path = Workspace.find().resolve(source)
        if source in _SHIPPED:
            path = Path(str(files("coreflab") / "resolve" / "weights" / f"{source}.safetensors"))
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
        except (OSError, SafetensorError) as error:
            raise CoreflabError(
                f"Cannot read the weights {source}: {error}. Give a file that 13_article_resolver "
                f"saved, or one of {', '.join(_SHIPPED)}."
            ) from error
        if "resolver" not in metadata or metadata.get("format_version") not in _FORMAT_VERSIONS:
            raise CoreflabError(
                f"{path} holds no resolver of format version {' or '.join(_FORMAT_VERSIONS)}. "
                "Give a file that 13_article_resolver saved."
            )
        settings = json.loads(metadata["resolver"])
        return cls(path, settings["language"], locate_encoder(encoder or settings["encoder"]))

    def logged(self) -> dict[str, str]:
        return {
            "weights": self.path.stem,
            "weights_revision": content_hash([self.path]),
            "encoder": self.encoder.name,
            "encoder_revision": self.encoder.revision,
        }
