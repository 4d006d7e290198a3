"""One vector per sentence, made as the encoder's sentence-transformers configuration says."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from coreflab.errors import CoreflabError
from coreflab.features.encoders import Encoder
from coreflab.features.pieces import PieceEncoder, split_into_pieces

Step = Callable[[NDArray], NDArray]

# Each mode's name, its flag in older configurations, and what it makes of (positions, width).
# Flagged modes are concatenated in this order.
POOLINGS: dict[str, tuple[str, Step]] = {
    "cls": ("cls_token", lambda x: x[0]),
    "max": ("max_tokens", lambda x: x.max(0)),
    "mean": ("mean_tokens", lambda x: x.mean(0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda x: x.sum(0) / len(x) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda x: np.average(x, 0, np.arange(len(x)) + 1)),
    "lasttoken": ("lasttoken", lambda x: x[-1]),
}
ACTIVATIONS: dict[str, Step] = {"Identity": lambda x: x, "Tanh": np.tanh}


def sentence_vectors(sentences: Sequence[str], encoder: Encoder) -> NDArray[np.float32]:
    """A (sentences, width) array; mean pooling where the encoder has no configuration.

    sentence-transformers cuts a long sentence short. Here it is read in consecutive windows,
    whose pooled vectors are averaged by length before any projection and normalisation. No
    prompt is put before a sentence.
    """
    poolings, steps = _read_modules(encoder)
    settings = encoder.settings("sentence_bert_config.json") or {}
    reader = PieceEncoder(encoder, window=settings.get("max_seq_length"))
    texts = [(s.lower() if settings.get("do_lower_case") else s).strip() for s in sentences]
    windows = [
        (row, pieces.ids[start : start + reader.room], len(pieces.ids))
        for row, pieces in enumerate(split_into_pieces(reader.tokenizer, texts))
        for start in range(0, len(pieces.ids), reader.room)
    ]
    sums: dict[int, NDArray] = {}
    for number, states in reader.hidden_states([ids for _, ids, _ in windows]):
        row, ids, length = windows[number]
        pooled = np.concatenate([pool(states[:, 0]) for pool in poolings])
        sums[row] = sums.get(row, 0) + pooled * (len(ids) / length)
    vectors = np.stack([sums[row] for row in range(len(texts))])
    for step in steps:
        vectors = step(vectors)
    return vectors.astype(np.float32)


def _read_modules(encoder: Encoder) -> tuple[list[Step], list[Step]]:
    """The poolings, and the steps that follow them."""
    poolings, steps = [POOLINGS["mean"][1]], list[Step]()
    for module in encoder.settings("modules.json") or []:
        kind, folder = module["type"].rpartition(".")[2], PurePosixPath(module["path"])
        if kind == "Pooling":
            poolings = _poolings(encoder, encoder.settings(f"{folder}/config.json") or {})
        elif kind == "Dense":
            steps.append(_dense(encoder, folder))
        elif kind == "Normalize":
            steps.append(lambda x: x / np.linalg.norm(x, axis=1, keepdims=True).clip(min=1e-12))
        elif kind != "Transformer":
            raise _unsupported(encoder, f"a module of type {module['type']}")
    return poolings, steps


def _poolings(encoder: Encoder, config: dict[str, Any]) -> list[Step]:
    flagged = [mode for mode, (flag, _) in POOLINGS.items() if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged
    modes = [modes] if isinstance(modes, str) else modes
    if not modes or not set(modes) <= set(POOLINGS):
        raise _unsupported(encoder, f"a missing or unknown pooling mode ({config})")
    return [POOLINGS[mode][1] for mode in modes]


def _dense(encoder: Encoder, folder: PurePosixPath) -> Step:
    config = encoder.settings(f"{folder}/config.json") or {}
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    path = encoder.file(f"{folder}/model.safetensors")
    if activation not in ACTIVATIONS:
        raise _unsupported(encoder, f"the activation {activation} in {folder}")
    if path is None:
        raise _unsupported(encoder, f"a projection without model.safetensors in {folder}")
    tensors = load_file(path)
    weight, bias = tensors["linear.weight"], tensors.get("linear.bias", 0)
    return lambda x: ACTIVATIONS[activation](x @ weight.T + bias)


def _unsupported(encoder: Encoder, what: str) -> CoreflabError:
    return CoreflabError(
        f"The sentence encoder {encoder.name} has {what}, which coreflab cannot apply. "
        "Use another encoder, or `layers: last`."
    )
