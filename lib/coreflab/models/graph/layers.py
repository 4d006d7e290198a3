"""Graph convolution on a fixed, undirected graph.

The layers are PyG's `GCNConv` with the same weights and results. They are quicker because the
graph never changes: it is normalised once, the features are propagated once, and the backward
pass transposes nothing. Nodes with the same neighbours, themselves included, have the same row of
Â, so the hidden layer is computed once for each group of such twins. Cliques hold many of them.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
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
    propagated: Tensor | None  # (groups, width): ÂX, or None where X is the identity
    from_groups: Tensor | None = None  # (nodes, groups), sparse: Â with twins' columns summed
    to_groups: Tensor | None = None  # its transpose; without the two, each node is its own group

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
        adjacency = _sparse(matrix, device)
        pairs = torch.tensor(links.T, device=device).contiguous()
        if features is None:  # grouping would shorten no large product
            return cls(pairs, adjacency, None)
        first, twins = _twins(matrix)
        rows = matrix[first]
        to_groups = csr_array(rows * twins[:, None].astype(np.float32))
        # X is the largest thing in memory. Copying it, and `@`, would each hold one more.
        x = torch.as_tensor(np.require(features, np.float32, ["C", "W"]), device=device)
        propagated = x.new_zeros(len(first), x.shape[1])
        torch.addmm(propagated, _sparse(rows, device), x, beta=0, out=propagated)
        from_groups = _sparse(to_groups.T.tocsr(), device)
        return cls(pairs, adjacency, propagated, from_groups, _sparse(to_groups, device))

    @property
    def size(self) -> int:
        return self.adjacency.shape[0]

    @property
    def width(self) -> int:
        """The number of input features, which for the identity is the number of nodes."""
        return self.size if self.propagated is None else self.propagated.shape[1]

    def propagate(self, x: Tensor) -> Tensor:
        """Âx."""
        return _SparseProduct.apply(self.adjacency, self.adjacency, x)


def _twins(matrix: csr_array) -> tuple[Indices, Indices]:
    """The first node of each group with the same neighbours, and the group's size."""
    keys = np.random.default_rng(0).integers(2**64, size=matrix.shape[0], dtype=np.uint64)
    hashes = np.add.reduceat(keys[matrix.indices], matrix.indptr[:-1])  # no row is empty
    _, first, sizes = np.unique(hashes, return_index=True, return_counts=True)
    order = np.argsort(first)
    return first[order], sizes[order]


def _sparse(matrix: csr_array, device: torch.device | str) -> Tensor:
    matrix.sort_indices()  # torch needs that, and SciPy does not promise it
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return torch.sparse_csr_tensor(
            torch.from_numpy(matrix.indptr).int(),
            torch.from_numpy(matrix.indices).int(),
            torch.from_numpy(matrix.data),
            matrix.shape,
            check_invariants=True,
        ).to(device)


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x.contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.transposed @ gradient.contiguous()


class InputConv(GCNConv):
    """ÂXW on the graph's own features, with a row for each group of twins."""

    def forward(self, graph: Graph) -> Tensor:
        if graph.propagated is None:
            return graph.propagate(self.lin.weight.T)  # IW is W: one row a node
        return self.lin(graph.propagated)


class HiddenConv(GCNConv):
    """ÂHW on the output of `InputConv`, with a row for each node."""

    def forward(self, hidden: Tensor, graph: Graph) -> Tensor:
        if graph.from_groups is None:
            return graph.propagate(self.lin(hidden))
        return _SparseProduct.apply(graph.from_groups, graph.to_groups, self.lin(hidden))
