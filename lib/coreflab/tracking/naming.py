"""What a run is called: in full in the MLflow UI, and in short in a table."""

from collections.abc import Mapping
from contextlib import suppress

from coreflab.parameters import DATA_HASHES, NOTEBOOKS, OWN_MODELS, CorpusParameters, role_of
from coreflab.tracking.records import (
    CONFIGURATION,
    KEY,
    NAME,
    OWNER,
    configuration_id,
    run_key,
)

Params = Mapping[str, str]

SHORT_NAMES = {
    "gae": "GAE",
    "vgae": "VGAE",
    "mention_pair": "MP",
    "joint": "Joint",
    "bi_encoder": "Bi-encoder",
    "article_resolver": "Resolver",
    "resolver": "Resolver version 1",
    "bert-base-cased": "BERT",
    "bert-base-uncased": "BERT",
    "bert-base-multilingual-cased": "mBERT",
    "distilbert-base-uncased": "DistilBERT",
    "roberta-base": "RoBERTa",
    "roberta-large": "RoBERTa-large",
    "bert-large-uncased": "BERT-large",
    "gpt2": "GPT-2",
    "all-mpnet-base-v2": "MPNet",
    "all-MiniLM-L6-v2": "MiniLM",
    "paraphrase-multilingual-MiniLM-L12-v2": "mMiniLM",
    "en_core_web_lg-3.8.0": "spaCy 3.8",
    "en_core_web_lg-3.4.0": "spaCy 3.4",
    "word2vec-trained": "own word2vec",
}
"""What tables call the library's models, and the embeddings of the reference runs."""

_PARSED = {"roles": "parse", "heads": "parse", "entity_start": "resolver"}
_REFINED = _PARSED | {"encoder_layers": "mean4", "epochs": "8"}
_FULL = {"whole_texts": "['gum']", "phrase_texts": "['tne']", "linker_epochs": "2"}
_FULL |= {"story_texts": "['gvc_train']"}
_FAST = {"tuned_layers": "0", "least_likeness": "0.25"}
_DUTCH = {"whole_texts": "['gum', 'openboek']", "resolver_language": "nl", "depth": "9"}
_IN_TOPIC = {"negatives": "in_topic", "bfloat16": "True"}
RECIPES = {
    "In-topic MP": _IN_TOPIC,
    "Sentence MP": _IN_TOPIC | {"context": "sentence", "batch_size": "32", "graph_view": "False"},
    "Parsed joint": _PARSED,
    "Refined joint": _REFINED,
    "Patient joint": _REFINED | {"epochs": "50", "patience": "7"},
    "Large joint": _REFINED | {"width": "484", "epochs": "16", "patience": "4"},
    "Full resolver": _FULL,
    "Fast resolver": _FULL | _FAST,
    "Dutch resolver": _FULL | _DUTCH,
}
"""Settings that the project's studies use together, under the name that a table gives them."""

_IN_THE_NAME = ("model", "variant", "encoder", "layers")
_LONGEST = 200  # MLflow takes 250 characters


def identity_tags(params: Params, tags: Mapping[str, str]) -> dict[str, str]:
    """A run's key, its name, and the name that it shares with its other seeds."""
    sender = f"{tags[OWNER]}: " if OWNER in tags else ""
    configuration = f"{sender}{describe(params)} #{configuration_id(params, tags)}"
    seed = f" seed {params['seed']}" if "seed" in params else ""
    # The split follows from the other params, and a study has the key before it has the split.
    key = run_key({name: value for name, value in params.items() if name != "split_fingerprint"})
    return {KEY: key, CONFIGURATION: configuration, NAME: configuration + seed}


def describe(params: Params) -> str:
    """The model, its features, and every other parameter that is not at its usual value."""
    words = [params.get("model") or params.get("notebook"), params.get("variant")]
    words += [params.get("encoder", "").rpartition("/")[2], params.get("layers")]
    with suppress(KeyError, ValueError):
        words.append(f"{float(params['train_fraction']):.0%}")
    words += [
        f"{name}={value}"
        for name, value in _unusual(params).items()
        if role_of(name) != "bookkeeping" or name in ("code", "model_version")
        if name not in ("corpus", "train_fraction")
    ]
    if "search" in params:
        words.append("(trial)")
    return " ".join(filter(None, words))[:_LONGEST]


def label(params: Params, *, tuned: bool = False) -> str:
    """A short name, such as "GAE (BERT, last 4)", and the settings that the name does not imply.

    Those of a tuned model are left out, and so are those that only a user's notebook knows.
    """
    name = params["model"]
    shown: dict[str, str] = {}
    if name == "article_resolver" and "weights" in params:
        return f"Resolver ({params['weights']}), as stored"
    if name != params.get("notebook"):  # as it is for a model of one's own
        name = SHORT_NAMES.get(name, name)
    if not tuned and (notebook := NOTEBOOKS.get(params.get("notebook", ""))):
        own = {k: v for k, v in settings(params).items() if k in notebook.model_fields}
        name, shown = _nearest_recipe(name, own, has_encoder=params.get("encoder") != "none")
        shown |= {"code": params["code"]} if "code" in params else {}
    if features := _features(params):
        name += f" ({features})"
    if params.get("profile", "cpu") not in ("cpu", "full"):
        name += f", {params['profile']} profile"
    return ", ".join(filter(None, [name, "tuned" if tuned else "", assignments(shown)]))


def settings(params: Params) -> dict[str, str]:
    """How a model departs from the usual one with its features and profile."""
    named = ("profile", "static", "characters") if params.get("model") == "joint" else ("profile",)
    unusual = _unusual(params).items()
    return {k: v for k, v in unusual if role_of(k) == "model" and k not in named}


def split(params: Params) -> dict[str, str]:
    """How a run's task departs from the usual one of its protocol, on whatever corpus."""
    protocol = OWN_MODELS.get(params.get("protocol", ""))
    departures = {
        name: value
        for name, value in _unusual(params, protocol.usual(params) if protocol else {}).items()
        if role_of(name) == "data" and name not in CorpusParameters.model_fields
    }
    if params.get("entity_start") == "gold":  # such a model is given a part of the answer
        departures["entity_start"] = "gold"
    return departures


def assignments(params: Params) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items())


def _unusual(params: Params, usual: Mapping[str, object] | None = None) -> dict[str, str]:
    """The params that are not at their `usual` values, which by default are the notebook's."""
    known = NOTEBOOKS.get(params.get("notebook", "")) or OWN_MODELS.get(params.get("protocol", ""))
    if usual is None:
        usual = {}
        with suppress(KeyError):  # the profile is not the library's
            usual = {**known.constants, **known.usual(params)} if known else {}
    return {
        name: value
        for name, value in sorted(params.items())
        if value != str(usual.get(name)) and name not in (*_IN_THE_NAME, *DATA_HASHES, "protocol")
        if not name.endswith("_fingerprint")
    }


def _features(params: Params) -> str:
    """What the model really loaded."""
    loaded = [params.get(name, "none").rpartition("/")[2] for name in ("static", "encoder")]
    parts = [SHORT_NAMES.get(name, name) for name in loaded if name != "none"]
    if params["model"] == "joint" and "static" in params:
        parts += ["chars"] if params.get("characters") == "True" else []
        return " + ".join(parts) or "no embedding"
    detail = params.get("variant") or params.get("layers", "")
    parts.append({"last": "", "last4": "last 4"}.get(detail, detail))
    return ", ".join(filter(None, parts))


def _nearest_recipe(
    model: str, own: dict[str, str], *, has_encoder: bool
) -> tuple[str, dict[str, str]]:
    """The name that leaves the fewest of a model's `own` settings to be listed, and those."""
    listed = {model: own}
    for name, recipe in RECIPES.items():
        if all(k in own or (k == "encoder_layers" and not has_encoder) for k in recipe):
            listed[name] = {k: v for k, v in own.items() if recipe.get(k) != v}
    return min(listed.items(), key=lambda item: len(item[1]))
