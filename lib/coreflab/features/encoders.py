"""Finding a Hugging Face encoder, by name or folder, and loading it at one fixed revision.

Run keys need an encoder's revision, so torch and transformers are imported only for loading.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coreflab.errors import CoreflabError
from coreflab.features.cache import file_digests
from coreflab.progress import draws_bars
from coreflab.workspace import Workspace

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
USUAL_WINDOW = 512


@dataclass(frozen=True)
class Encoder:
    """An encoder as a run records it.

    `name` is its hub name or its folder's base name, never a path. `revision` is its hub commit
    or a hash of its folder's content.
    """

    name: str
    revision: str
    folder: Path | None = field(default=None, compare=False, repr=False)

    def file(self, name: str) -> Path | None:
        """One of the encoder's files, fetched if need be; `None` if it has no such file."""
        if self.folder is None:
            return _hub_file(self.name, name, self.revision)
        return self.folder / name if (self.folder / name).is_file() else None

    def settings(self, name: str) -> Any:
        """The content of one of the encoder's JSON files; `None` if it has no such file."""
        path = self.file(name)
        try:
            return json.loads(path.read_bytes()) if path else None
        except (OSError, ValueError) as error:
            raise CoreflabError(f"Cannot read {path}: {error}. Fetch it again.") from error

    def load_tokenizer(self) -> "PreTrainedTokenizerBase":
        """The tokenizer, which reads "[SEP]" and the like in a text as ordinary text."""
        from transformers import AutoTokenizer

        # transformers does without the files that it lacks, so half a download would pass.
        is_whole = all(map(self._is_settled, ("tokenizer_config.json", "tokenizer.json")))
        tokenizer = self._load(
            AutoTokenizer, "tokenizer", try_local=is_whole, split_special_tokens=True
        )
        # Without its files, transformers builds a tokenizer to which every word is unknown.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise CoreflabError(
                f"The encoder {self.name} has no vocabulary. Save its tokenizer beside the model."
            )
        if not tokenizer.is_fast:
            raise CoreflabError(
                f"The tokenizer of {self.name} gives no character offsets, so mentions cannot be "
                "found among its word pieces. Use an encoder that has a tokenizer.json."
            )
        return tokenizer

    def load_model(self) -> "PreTrainedModel":
        """The bare encoder, without pooler or heads, in float32 and evaluation mode on the CPU."""
        import torch
        from transformers import AutoModel

        model, report = self._load(
            AutoModel, "weights", try_local=True, dtype=torch.float32, output_loading_info=True
        )
        missing = [key for key in report["missing_keys"] if not re.match("pooler|decoder", key)]
        if missing:
            raise CoreflabError(
                f"The weights of {self.name} lack {len(missing)} tensors that its config.json asks "
                f"for, such as {min(missing)}. Fetch or save the model again."
            )
        if hasattr(model, "pooler"):
            model.pooler = None
        return (model.get_encoder() if model.config.is_encoder_decoder else model).eval()

    def _is_settled(self, name: str) -> bool:
        """Whether this machine has one of the encoder's files, or knows that there is none."""
        from huggingface_hub import try_to_load_from_cache

        if self.folder:
            return True
        return try_to_load_from_cache(self.name, name, revision=self.revision) is not None

    def _local_folder(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        if self.folder:
            return self.folder
        config = try_to_load_from_cache(self.name, "config.json", revision=self.revision)
        return Path(config).parent if isinstance(config, str) else None

    def _load(self, auto_class: Any, part: str, *, try_local: bool, **options: Any) -> Any:
        """Call `from_pretrained`, on the cache's own folder if it can.

        Given a name, it may ask the hub even with `local_files_only`.
        """
        load = partial(auto_class.from_pretrained, trust_remote_code=False, **options)
        try:
            if try_local and (folder := self._local_folder()):
                try:
                    with _quiet_transformers(bars=False):
                        return load(folder, local_files_only=True)
                except OSError:
                    if self.folder:
                        raise
            print(f"Downloading the {part} of {self.name}.", file=sys.stderr, flush=True)
            with _quiet_transformers(bars=draws_bars()):
                return load(self.name, revision=self.revision)
        except Exception as error:  # transformers, tokenizers and safetensors share no error class
            cure = "the folder is whole" if self.folder else "the hub can be reached"
            raise CoreflabError(
                f"Cannot load the {part} of the encoder {self.folder or self.name}: "
                f"{_first_line(error)}. Check that it is a text encoder and that {cure}."
            ) from error


def locate_encoder(name_or_folder: str | Path, *, revision: str | None = None) -> Encoder:
    """Pin down an encoder without fetching its weights.

    A folder comes before a hub model of the same name, and a relative one starts at the
    workspace root. A hub model keeps the revision that the local hub cache holds; the network is
    asked only about a model that was never fetched. A hub commit given as `revision` is taken
    wherever it can be had, which is not so offline, or on a mirror of only the newest.
    """
    name = str(name_or_folder)
    if not name.strip():
        raise CoreflabError("The encoder's name is empty. Give a Hugging Face name or a folder.")
    folder = Workspace.find().resolve(name)
    if (folder / "config.json").is_file():
        folder = folder.resolve()
        return Encoder(folder.name, _content_hash(folder), folder)
    if folder.is_dir():
        raise CoreflabError(
            f"The encoder folder {folder} has no config.json. Name the folder that "
            "`save_pretrained` wrote."
        )
    if not HUB_NAME.fullmatch(name):
        raise CoreflabError(
            f"Cannot find the encoder {name}: there is no folder {folder}, and it is not a "
            "Hugging Face name such as google-bert/bert-base-cased."
        )
    if revision and (pinned := Encoder(name, revision))._local_folder():
        return pinned
    config = _hub_file(name, "config.json", None)
    if revision:
        with suppress(CoreflabError):
            config = _hub_file(name, "config.json", revision) or config
    if config is None:
        raise CoreflabError(f"{name} has no config.json on the hub. Name a transformers encoder.")
    return Encoder(name, config.parent.name)  # the hub cache keeps files in snapshots/COMMIT/


def window_size(tokenizer: "PreTrainedTokenizerBase", model: "PreTrainedModel") -> int:
    """How many word pieces the model reads at once, the special ones included."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    if positions <= 0:  # relative positions set no limit
        stated = tokenizer.model_max_length
        return stated if stated < 1_000_000 else USUAL_WINDOW
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa's family counts positions from there
    return min(positions, tokenizer.model_max_length)


@contextmanager
def _quiet_transformers(*, bars: bool) -> Iterator[None]:
    """Silence the report of unused heads and, without `bars`, the bars of loading and download."""
    from transformers.utils import logging

    with ExitStack() as restore:
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if not bars and logging.is_progress_bar_enabled():
            restore.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield


@contextmanager
def _no_hub_bars_in_a_log() -> Iterator[None]:
    from huggingface_hub import utils as hub

    with ExitStack() as restore:
        if not draws_bars() and not hub.are_progress_bars_disabled():
            restore.callback(hub.enable_progress_bars)
            hub.disable_progress_bars()
        yield


def _hub_file(model: str, name: str, revision: str | None) -> Path | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        known = try_to_load_from_cache(model, name, revision=revision)
        if known is not None:  # a path, or the cache's note that there is no such file
            return Path(known) if isinstance(known, str) else None
        with _no_hub_bars_in_a_log():
            return Path(hf_hub_download(model, name, revision=revision))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # the errors of the hub's HTTP client change between its versions
        raise CoreflabError(
            f"Cannot get {name} of the encoder {model} from the Hugging Face hub: "
            f"{_first_line(error.__cause__ or error)}. Check the name and the connection (a "
            "private model needs HF_TOKEN), or download the model elsewhere and give its folder."
        ) from error


def _content_hash(folder: Path) -> str:
    """Hash the folder's files and its sentence-transformers modules, such as 1_Pooling/."""
    paths = sorted(
        path
        for path in (*folder.glob("[!.]*"), *folder.glob("[0-9]*_*/[!.]*"))
        if path.is_file() and path.suffix != ".md"
    )
    names = (path.relative_to(folder).as_posix() for path in paths)
    listing = "".join(map(json.dumps, zip(names, file_digests(paths), strict=True)))
    return hashlib.sha256(listing.encode()).hexdigest()[:40]


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(". ")
