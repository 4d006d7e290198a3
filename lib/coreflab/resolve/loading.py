"""From what a caller says of the model to a loaded resolver."""

import re
from pathlib import Path

from coreflab.errors import CoreflabError
from coreflab.resolve import model as version1
from coreflab.resolve import pipeline
from coreflab.resolve.files import WEIGHTS, SavedResolver
from coreflab.resolve.model import Resolver
from coreflab.resolve.pipeline import ArticleResolver
from coreflab.workspace import Workspace

ARTIFACT = "weights.safetensors"

_NAMED = {"version1": "best", "version1-fast": "fast"}
_BY_LANGUAGE = {"en": "english", "nl": "dutch"}

AnyResolver = Resolver | ArticleResolver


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
        saved = SavedResolver.read(path, [version1.FORMAT_VERSION, pipeline.FORMAT_VERSION])
        is_version1 = saved.version == version1.FORMAT_VERSION
        resolver = (Resolver if is_version1 else ArticleResolver).from_saved(saved, encoder)
    if language not in (None, resolver.settings.language):
        raise CoreflabError(
            f"The model is for the language {resolver.settings.language!r}, not {language!r}. "
            "Leave out `--language` or `--model`."
        )
    return resolver


def _shipped(language: str, fast: bool) -> Path:
    if language not in _BY_LANGUAGE:
        raise CoreflabError(
            f"No model ships for the language {language!r}. Choose {' or '.join(_BY_LANGUAGE)}, "
            "or train one with 13_article_resolver and give it as `--model`."
        )
    if fast and language != "en":
        raise CoreflabError("`--fast` is for English. The Dutch model has a small encoder already.")
    return WEIGHTS / f"{'english_fast' if fast else _BY_LANGUAGE[language]}.safetensors"


def _weights(model: str | Path) -> Path:
    if (path := Path(model).expanduser()).is_file():
        return path
    if model in _NAMED:
        return WEIGHTS / f"{_NAMED[str(model)]}.safetensors"
    if not re.fullmatch(r"[0-9a-f]{32}", str(model)):
        raise CoreflabError(
            f"The model {str(model)!r} is neither a file nor a run's id, which has 32 hex digits. "
            f"`coreflab ui` shows the runs. The earlier models are {' and '.join(_NAMED)}."
        )
    from coreflab.tracking import Store  # MLflow is slow to import, and only this needs it

    Workspace.find().require_store()
    store = Store()
    record = store.run(str(model))
    if record.params.get("model") not in ("resolver", "article_resolver"):
        raise CoreflabError(
            f"Run {model} is one of {record.params.get('notebook')}, and only those of 10_resolve "
            "and 13_article_resolver can resolve new documents."
        )
    return store.artifact(record, ARTIFACT)
