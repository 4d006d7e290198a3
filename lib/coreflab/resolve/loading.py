"""From what a caller says of the model to a loaded resolver."""

import re
from pathlib import Path

from coreflab.errors import CoreflabError
from coreflab.resolve.files import WEIGHTS, SavedResolver
from coreflab.resolve.format1 import Format1Resolver
from coreflab.resolve.model import VERSIONS, Resolver
from coreflab.workspace import Workspace

_ARTIFACT = "weights.safetensors"

_NAMED = ("version1", "version1-fast", "version2")
SHIPPED = {"en": "english", "nl": "dutch"}

AnyResolver = Resolver | Format1Resolver


def choose_resolver(
    model: str | Path | AnyResolver | None,
    *,
    fast: bool = False,
    language: str | None = None,
    encoder: str | Path | None = None,
) -> AnyResolver:
    if fast and model is not None:
        raise CoreflabError("`--fast` chooses a model, and so does `--model`. Give one of them.")
    if isinstance(model, AnyResolver):
        resolver = model
    else:
        path = _shipped(language or "en", fast) if model is None else _weights(model)
        saved = SavedResolver.read(path, ["1", *VERSIONS])
        resolver = (Format1Resolver if saved.version == "1" else Resolver).from_saved(
            saved, encoder
        )
    if language not in (None, resolver.settings.language):
        raise CoreflabError(
            f"The model is for the language {resolver.settings.language!r}, not {language!r}. "
            "Leave out `--language` or `--model`."
        )
    return resolver


def _shipped(language: str, fast: bool) -> Path:
    if language not in SHIPPED:
        raise CoreflabError(
            f"No model ships for the language {language!r}. Choose {' or '.join(SHIPPED)}, "
            "or train one with 13_article_resolver and give it as `--model`."
        )
    if fast and language != "en":
        raise CoreflabError("`--fast` is for English. The Dutch model has a small encoder already.")
    return WEIGHTS / f"{'english_fast' if fast else SHIPPED[language]}.safetensors"


def _weights(model: str | Path) -> Path:
    if (path := Path(model).expanduser()).is_file():
        return path
    if model in _NAMED:
        return WEIGHTS / f"{model}.safetensors"
    if not re.fullmatch(r"[0-9a-f]{32}", str(model)):
        raise CoreflabError(
            f"The model {str(model)!r} is neither a file nor a run's id, which has 32 hex digits. "
            f"`coreflab ui` shows the runs. The earlier models are {', '.join(_NAMED)}."
        )
    from coreflab.tracking import Store  # MLflow is slow to import, and only this needs it

    Workspace.find().require_store()
    store = Store()
    record = store.run(str(model))
    if record.params.get("model") not in ("resolver", "article_resolver"):
        raise CoreflabError(
            f"Run {model} is one of {record.params.get('notebook')}, and only those of "
            "13_article_resolver can resolve new documents."
        )
    return store.artifact(record, _ARTIFACT)
