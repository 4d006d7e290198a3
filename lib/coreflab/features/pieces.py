"""Word pieces: where each lies in its text, and its vector in context, for texts of any length."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from coreflab.corpus.documents import Span
from coreflab.device import default_device
from coreflab.errors import CoreflabError
from coreflab.features.encoders import Encoder, window_size
from coreflab.progress import tqdm

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

# Beyond these, larger matrix products are no faster and only cost memory.
PIECES_PER_BATCH = {"cpu": 1024, "cuda": 16384}


@dataclass(frozen=True)
class Pieces:
    """One text's word pieces, without special ones: their ids, and (pieces, 2) character offsets.

    Offsets leave out white space, which some tokenizers count into the next piece.
    """

    ids: list[int]
    offsets: NDArray[np.int64]

    def covering(self, spans: Iterable[Span]) -> NDArray[np.intp]:
        """The numbers of the pieces that share a character with any span. There may be none."""
        starts, ends = self.offsets.T
        found = np.zeros(len(self.ids), dtype=bool)
        for start, end in spans:
            found |= np.maximum(starts, start) < np.minimum(ends, end)
        return np.flatnonzero(found)

    def around(self, position: int) -> NDArray[np.intp]:
        """The pieces on either side of a character that has none of its own: one at least."""
        after = int((self.offsets[:, 1] <= position).sum())
        return np.arange(max(after - 1, 0), min(after + 1, len(self.ids)))


def split_into_pieces(tokenizer: "PreTrainedTokenizerBase", texts: Sequence[str]) -> list[Pieces]:
    """Tokenize whole texts. One of which nothing is left gets an unknown piece of no width."""
    if not texts:
        return []
    encoded = tokenizer(
        list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
    )
    return [
        Pieces(
            ids or [tokenizer.unk_token_id or 0],
            np.array([_trim(text, *span) for span in offsets] or [(0, 0)], dtype=np.int64),
        )
        for text, ids, offsets in zip(
            texts, encoded["input_ids"], encoded["offset_mapping"], strict=True
        )
    ]


def batches_by_length(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    """The numbers of sequences in batches of about as many pieces each, the longest first."""
    order = sorted(range(len(lengths)), key=lambda number: -lengths[number])
    done = 0
    while done < len(order):
        size = max(PIECES_PER_BATCH[device.type] // lengths[order[done]], 1)
        yield order[done : done + size]
        done += size


class PieceEncoder:
    """A frozen encoder, loaded on the default device.

    `window` may narrow the model's own, and `depth` drops the layers above that one. A caller that
    shows its own `progress` turns this one off. With `bfloat16`, matrix products are made in that
    type, and the sums between the layers stay in 32 bits.
    """

    def __init__(
        self,
        encoder: Encoder,
        *,
        window: int | None = None,
        depth: int | None = None,
        progress: bool = True,
        bfloat16: bool = False,
    ) -> None:
        self.name, self._progress, self._bfloat16 = encoder.name, progress, bfloat16
        self.tokenizer = encoder.load_tokenizer()
        self.device = default_device()
        self.model = encoder.load_model()
        self._depth = depth
        if depth is not None:
            _drop_top_layers(self.model, depth)
        self.model.to(self.device)
        if bfloat16:  # once, or autocast would convert these weights for every text
            for module in self.model.modules():
                if isinstance(module, nn.Linear):
                    module.bfloat16()
        probe = self.tokenizer("a")
        ids, text = probe["input_ids"], [i for i, s in enumerate(probe.sequence_ids()) if s == 0]
        self._before, self._after = ids[: text[0]], ids[text[-1] + 1 :]
        if not self._before and self.tokenizer.bos_token_id is not None:
            # GPT-2 adds no start piece, and its state at position 0 is an outlier for any word.
            self._before = [self.tokenizer.bos_token_id]
        own = window_size(self.tokenizer, self.model)
        self.room = min(own, window or own) - len(self._before) - len(self._after)
        """How many of a text's pieces fit in a window, beside the special ones."""

    def encode(
        self, texts: Sequence[str], *, layers: int = 1
    ) -> Iterator[tuple[int, Pieces, NDArray[np.float32]]]:
        """Yield each text's number, pieces and (pieces, layers, width) vectors, longest first.

        The layers are the model's last ones in their order, or all if it has fewer. A text beyond
        the window is read in windows that overlap by half, and each piece takes its vector from
        the window in which it lies nearest the middle.
        """
        pieces = split_into_pieces(self.tokenizer, texts)
        windows = [
            (text, *window)
            for text, split in enumerate(pieces)
            for window in _overlapping_windows(len(split.ids), self.room)
        ]
        sequences = [pieces[text].ids[start : start + self.room] for text, start, _, _ in windows]
        waiting = Counter(text for text, *_ in windows)
        vectors: dict[int, NDArray[np.float32]] = {}
        for number, states in self.hidden_states(sequences, layers=layers):
            text, start, first, end = windows[number]
            if text not in vectors:
                vectors[text] = np.empty((len(pieces[text].ids), *states.shape[1:]), np.float32)
            shift = len(self._before) - start
            vectors[text][first:end] = states[first + shift : end + shift]
            waiting[text] -= 1
            if not waiting[text]:
                yield text, pieces[text], vectors.pop(text)

    def hidden_states(
        self, sequences: Sequence[list[int]], *, layers: int = 1
    ) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield the number and the (positions, layers, width) states of each sequence of ids.

        A sequence holds at most `room` ids. The special pieces are added, and have states too.
        """
        inputs = [self._before + ids + self._after for ids in sequences]
        lengths = [len(ids) for ids in inputs]
        options: dict[str, Any] = {"unit": "piece", "delay": 1, "mininterval": 1, "leave": False}
        with tqdm(total=sum(lengths), desc=self.name, disable=not self._progress, **options) as bar:
            for batch in batches_by_length(lengths, self.device):
                states = self._run([inputs[number] for number in batch], layers)
                for number, rows in zip(batch, states, strict=True):
                    bar.update(lengths[number])
                    yield number, rows[: lengths[number]]

    @torch.inference_mode()
    def _run(self, batch: list[list[int]], layers: int) -> NDArray[np.float32]:
        width, padding = max(map(len, batch)), self.tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [padding] * (width - len(row)) for row in batch])
        mask = torch.arange(width) < torch.tensor([len(row) for row in batch])[:, None]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            output = self.model(
                input_ids=ids.to(self.device),
                attention_mask=mask.long().to(self.device),
                output_hidden_states=True,
            )
        # The first state is the embedding table's, which is not a layer.
        by_layer = [*output.hidden_states[1:-1], output.last_hidden_state][: self._depth]
        states = torch.stack(by_layer[-layers:], 2).float().cpu().numpy()
        if not np.isfinite(states).all():
            raise CoreflabError(
                f"The encoder {self.name} gives numbers that are not finite, so its weights are "
                "damaged. Fetch or save it again."
            )
        return states


def _drop_top_layers(model: "PreTrainedModel", depth: int) -> None:
    """Save the work above `depth`, where the model allows it.

    Model families name their stack of layers differently, so it is found by its length. ALBERT has
    no stack: it repeats its groups of layers, and spreads them over the number in its config.
    """
    if model.config.model_type == "albert":
        if model.config.num_hidden_groups == 1:
            model.config.num_hidden_layers = depth
        return
    for module in model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers:
            del module[depth:]
            return


def _trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _overlapping_windows(length: int, room: int) -> list[tuple[int, int, int]]:
    """Each window's start, and the first and the end of the pieces that take their vector there."""
    starts = [*range(0, length - room, max(room // 2, 1)), max(length - room, 0)]
    borders = [0, *((left + right + room) // 2 for left, right in pairwise(starts)), length]
    return list(zip(starts, borders, borders[1:], strict=False))
