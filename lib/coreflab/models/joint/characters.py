"""The character embedding: the only one that is trained with the scorer."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

WIDTH = 50
_EMBEDDING_WIDTH = 300
_MAX_BYTES = 256


class CharacterLSTM(nn.Module):
    """The last state of an LSTM over a string, of which the last 256 bytes are read.

    It reads UTF-8 bytes, so that no character is unknown in any language. Their vectors start at
    random, where Barhom et al. start from pretrained ones.
    """

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(256, _EMBEDDING_WIDTH)
        self.lstm = nn.LSTM(_EMBEDDING_WIDTH, WIDTH, batch_first=True)

    def forward(self, strings: Sequence[str]) -> Tensor:
        """(strings, 50), each distinct string being read once."""
        device = self.embedding.weight.device
        encoded = [string.encode(errors="replace")[-_MAX_BYTES:] or b" " for string in strings]
        distinct = sorted(dict.fromkeys(encoded), key=len)
        states = [torch.zeros(0, WIDTH, device=device)]
        # Padded groups of similar length: on a CPU that is several times faster than packing.
        for _, group in groupby(distinct, key=lambda string: (len(string) // 12).bit_length()):
            batch = list(group)
            padded = b"".join(string.ljust(len(batch[-1])) for string in batch)
            codes = np.frombuffer(padded, np.uint8).reshape(len(batch), -1).astype(np.int64)
            outputs, _ = self.lstm(self.embedding(torch.from_numpy(codes).to(device)))
            states.append(outputs[range(len(batch)), [len(string) - 1 for string in batch]])
        position = {string: row for row, string in enumerate(distinct)}
        rows = torch.tensor([position[s] for s in encoded], dtype=torch.long, device=device)
        return torch.cat(states).index_select(0, rows)
