"""One vector per sentence, made as the encoder's sentence-transformers configuration says.

sentence-transformers takes seconds to import, so import this module only when a vector is needed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling
from torch import Tensor, nn

from coreflab.errors import CoreflabError
from coreflab.features.encoders import Encoder
from coreflab.features.pieces import PieceEncoder, split_into_pieces


@torch.inference_mode()
def sentence_vectors(sentences: Sequence[str], encoder: Encoder) -> NDArray[np.float32]:
    """A (sentences, width) array; mean pooling where the encoder has no configuration.

    sentence-transformers cuts a long sentence short. Here it is read in consecutive windows,
    whose pooled vectors are averaged by length before any projection and normalisation. No
    prompt is put before a sentence.
    """
    settings = encoder.settings("sentence_bert_config.json") or {}
    reader = PieceEncoder(encoder, window=settings.get("max_seq_length"))
    pooling, after_pooling = _load_modules(encoder, reader.model.config.hidden_size)
    texts = [(s.lower() if settings.get("do_lower_case") else s).strip() for s in sentences]

    windows, sentence_of, shares = [], [], []
    for sentence, pieces in enumerate(split_into_pieces(reader.tokenizer, texts)):
        for start in range(0, len(pieces.ids), reader.room):
            windows.append(pieces.ids[start : start + reader.room])
            sentence_of.append(sentence)
            shares.append(len(windows[-1]) / len(pieces.ids))

    pooled = torch.zeros(len(texts), pooling.get_embedding_dimension())
    for window, states in reader.hidden_states(windows):
        tokens: Tensor = torch.from_numpy(states[None, :, 0])  # (1, positions, width)
        vector = pooling({"token_embeddings": tokens})["sentence_embedding"][0]
        pooled[sentence_of[window]] += shares[window] * vector
    return after_pooling({"sentence_embedding": pooled})["sentence_embedding"].numpy()


def _load_modules(encoder: Encoder, width: int) -> tuple[Pooling, nn.Sequential]:
    """The encoder's pooling, and the modules that follow it."""
    pooling, after_pooling = Pooling(width, "mean"), nn.Sequential()
    for module in encoder.settings("modules.json") or []:
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            pooling = _load(Pooling, encoder, module["path"])
        elif kind == "Dense":
            if not encoder.file(f"{module['path']}/model.safetensors"):
                raise _unsupported(encoder, f"no model.safetensors in {module['path']}")
            after_pooling.append(_load(Dense, encoder, module["path"]))
        elif kind == "Normalize":
            after_pooling.append(Normalize())
        elif kind != "Transformer":
            raise _unsupported(encoder, f"a module of type {module['type']}")
    return pooling, after_pooling.eval()


def _load(module_class: Any, encoder: Encoder, folder: str) -> Any:
    config = encoder.file(f"{folder}/config.json")
    if config is None:
        raise _unsupported(encoder, f"no config.json in {folder}")
    try:
        return module_class.load(str(config.parent), local_files_only=True)
    except Exception as error:  # a constructor gets the file's values, and may raise anything
        raise _unsupported(encoder, f"a faulty module in {folder} ({error})") from error


def _unsupported(encoder: Encoder, what: str) -> CoreflabError:
    return CoreflabError(
        f"The sentence encoder {encoder.name} has {what}, which coreflab cannot apply. "
        "Use another encoder, or `layers: last`."
    )
