"""The character embedding: the only one that is trained with the scorer."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

WIDTH = 50
_EMBEDDING_WIDTH = 300
_BYTE_VALUES = 256
_MAX_BYTES = 256
_SHORT_STRING = 12  # bytes
_FEW_STRINGS = 32  # so few are read faster in one padded batch than in several


class CharacterLSTM(nn.Module):
    """The last state of an LSTM over a string, of which the last 256 bytes are read.

    It reads UTF-8 bytes, so that no character is unknown in any language. Their vectors start at
    random, where Barhom et al. start from pretrained ones.
    """

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_BYTE_VALUES, _EMBEDDING_WIDTH)
        self.lstm = nn.LSTM(_EMBEDDING_WIDTH, WIDTH, batch_first=True)

    def forward(self, strings: Sequence[str]) -> Tensor:
        """(strings, 50), each distinct string being read once."""
        encoded = [string.encode(errors="replace")[-_MAX_BYTES:] or b" " for string in strings]
        distinct = sorted(dict.fromkeys(encoded), key=len)
        if not distinct:
            return self.embedding.weight.new_zeros(0, WIDTH)
        # Padded batches of similar length: on a CPU that is several times faster than packing.
        batches = [distinct]
        if len(strings) > _FEW_STRINGS:
            batches = [list(batch) for _, batch in groupby(distinct, key=_length_class)]
        states = torch.cat([self._last_states(batch) for batch in batches])
        position = {string: row for row, string in enumerate(distinct)}
        rows = torch.tensor([position[string] for string in encoded], device=states.device)
        return states.index_select(0, rows)

    def _last_states(self, batch: list[bytes]) -> Tensor:
        """(batch, 50) for strings of which the last is the longest."""
        longest = len(batch[-1])
        padded = b"".join(string.ljust(longest) for string in batch)
        codes = np.frombuffer(padded, np.uint8).reshape(len(batch), longest).astype(np.int64)
        embedded = self.embedding(torch.from_numpy(codes).to(self.embedding.weight.device))
        states, _ = self.lstm(embedded)  # (batch, longest, 50)
        last_bytes = [len(string) - 1 for string in batch]
        return states[range(len(batch)), last_bytes]


def _length_class(string: bytes) -> int:
    """0 below 12 bytes, 1 below 24, 2 below 48, and so on."""
    return (len(string) // _SHORT_STRING).bit_length()
