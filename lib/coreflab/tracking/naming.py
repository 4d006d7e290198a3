"""What a run is called, so that people can tell it from every other configuration."""

from collections.abc import Mapping
from contextlib import suppress

from coreflab.parameters import NOTEBOOKS, OWN_MODELS
from coreflab.tracking.records import (
    CONFIGURATION,
    KEY,
    NAME,
    REFERENCE,
    configuration_id,
    run_key,
)

_LEADING_PARAMS = ("model", "variant", "encoder", "layers", "train_fraction")
_NEVER_LISTED = {*_LEADING_PARAMS, "notebook", "corpus", "protocol", "seed", "search", "transfer"}
_LONGEST = 200  # MLflow takes 250 characters


def identity_tags(params: Mapping[str, str], tags: Mapping[str, str]) -> dict[str, str]:
    """A run's key, its name, and the name that it shares with its other seeds."""
    short_id = configuration_id(params, is_reference=tags.get(REFERENCE) == "true")
    configuration = f"{describe(params)} #{short_id}"
    seed = f" seed {params['seed']}" if "seed" in params else ""
    # The split follows from the other params, and a study has the key before it has the split.
    key = run_key({name: value for name, value in params.items() if name != "split_fingerprint"})
    return {KEY: key, CONFIGURATION: configuration, NAME: configuration + seed}


def describe(params: Mapping[str, str]) -> str:
    """The model, its features, and every other parameter that is not at its usual value."""
    words = [params.get("model") or params.get("notebook"), params.get("variant")]
    words += [params.get("encoder", "").rpartition("/")[2], params.get("layers")]
    with suppress(KeyError, ValueError):
        words.append(f"{float(params['train_fraction']):.0%}")
    usual = _usual(params)
    words += [
        f"{name}={value}"
        for name, value in sorted(params.items())
        if name not in _NEVER_LISTED and value != str(usual.get(name))
        if not name.endswith(("_revision", "_fingerprint", "_fingerprints"))
    ]
    if "search" in params:
        words.append("(trial)")
    return " ".join(filter(None, words))[:_LONGEST]


def _usual(params: Mapping[str, str]) -> dict[str, object]:
    known = NOTEBOOKS.get(params.get("notebook", "")) or OWN_MODELS.get(params.get("protocol", ""))
    with suppress(KeyError):
        return {**known.constants, **known.usual(params)} if known else {}
    return {}
