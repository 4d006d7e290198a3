"""Fine-tuning a large embedding table at the cost of the rows that training sees."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    from transformers import PreTrainedModel


class _SeenRows(nn.Module):
    """An embedding table in which only the rows `seen` are parameters."""

    def __init__(self, table: nn.Embedding, seen: Tensor) -> None:
        super().__init__()
        self.fixed = table.weight.detach()
        self.weight = nn.Parameter(self.fixed[seen])
        self.row_of = torch.full((len(self.fixed),), -1, device=seen.device)
        self.row_of[seen] = torch.arange(len(seen), device=seen.device)

    def forward(self, ids: Tensor) -> Tensor:
        rows = self.row_of[ids]
        trained = nn.functional.embedding(rows.clamp(min=0), self.weight)
        return torch.where((rows >= 0)[..., None], trained, self.fixed[ids])


@contextmanager
def only_seen_rows(transformer: "PreTrainedModel", ids: Iterable[int]) -> Iterator[None]:
    """Inside the block, a trainable word embedding table has parameters for `ids` alone.

    Without weight decay, Adam never moves a row that has had no gradient. So the result is that
    of training the whole table, which is a fifth of BERT-base and two thirds of XLM-R.
    """
    table = transformer.get_input_embeddings()
    if type(table) is not nn.Embedding or not table.weight.requires_grad:
        yield
        return
    seen = torch.tensor(sorted(set(ids) - {table.padding_idx}), device=table.weight.device)
    rows = _SeenRows(table, seen)
    transformer.set_input_embeddings(rows)
    try:
        yield
    finally:
        with torch.no_grad():
            table.weight[seen] = rows.weight
        transformer.set_input_embeddings(table)
