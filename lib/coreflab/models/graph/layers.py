"""Graph convolution on a fixed, undirected graph.

The layers are PyG's `GCNConv` with the same weights and results. They are quicker because the
graph never changes: it is normalised once, the features are propagated once, and the backward
pass needs no transpose.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import GCNConv

from coreflab.arrays import Floats, Indices
from coreflab.device import default_device
from coreflab.models.adjacency import normalised_adjacency


@dataclass(frozen=True)
class Graph:
    """The known links and the node features, as the encoder wants them."""

    links: Tensor  # (2, links), each link once
    adjacency: Tensor  # (nodes, nodes), sparse: the normalised matrix, Â
    propagated: Tensor | None  # (nodes, width): ÂX, or None where X is the identity

    @classmethod
    def build(
        cls,
        links: Indices,
        size: int,
        features: Floats | None = None,
        *,
        device: torch.device | str | None = None,
    ) -> "Graph":
        """From (n, 2) links among `size` mentions; without `features` it is featureless."""
        device = device or default_device()
        matrix = normalised_adjacency(links, size)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            adjacency = torch.sparse_csr_tensor(
                torch.from_numpy(matrix.indptr).int(),
                torch.from_numpy(matrix.indices).int(),
                torch.from_numpy(matrix.data),
                matrix.shape,
                check_invariants=True,
            ).to(device)
        propagated = None
        if features is not None:
            # X is the largest thing in memory. Copying it, and `@`, would each hold one more.
            x = torch.as_tensor(np.require(features, np.float32, ["C", "W"]), device=device)
            propagated = torch.zeros_like(x)
            torch.addmm(propagated, adjacency, x, beta=0, out=propagated)
        return cls(torch.tensor(links.T, device=device).contiguous(), adjacency, propagated)

    @property
    def size(self) -> int:
        return self.adjacency.shape[0]

    @property
    def width(self) -> int:
        """The number of input features, which for the identity is the number of nodes."""
        return self.size if self.propagated is None else self.propagated.shape[1]

    def propagate(self, x: Tensor) -> Tensor:
        """Âx."""
        return _SymmetricProduct.apply(self.adjacency, x)


class _SymmetricProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, x: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix @ x.contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix @ gradient.contiguous()


class InputConv(GCNConv):
    """ÂXW on the graph's own features."""

    def forward(self, graph: Graph) -> Tensor:
        if graph.propagated is None:
            return graph.propagate(self.lin.weight.T)  # IW is W: one row a node
        return self.lin(graph.propagated)


class HiddenConv(GCNConv):
    """ÂHW on the output of an earlier layer."""

    def forward(self, hidden: Tensor, graph: Graph) -> Tensor:
        return graph.propagate(self.lin(hidden))
