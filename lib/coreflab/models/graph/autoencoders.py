"""GAE and VGAE: Z = GCN(X, A), and a link's logit is the inner product of its two rows of Z."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GAE, VGAE

from coreflab.arrays import Floats, Indices
from coreflab.models.graph.layers import Graph, HiddenConv, InputConv
from coreflab.models.scorers import InnerProduct, PairScorer

MAX_LOG_STD = 10  # as in PyG: beyond it the variance overflows


class GraphEncoder(nn.Module):
    """Two graph convolutions without bias, and a ReLU between; the second has `heads` copies."""

    def __init__(self, width: int, hidden: int, latent: int, heads: int) -> None:
        super().__init__()
        self.first = InputConv(width, hidden, bias=False)
        self.heads = nn.ModuleList(HiddenConv(hidden, latent, bias=False) for _ in range(heads))

    def forward(self, graph: Graph) -> list[Tensor]:
        hidden = self.first(graph).relu_()
        return [head(hidden, graph) for head in self.heads]  # each (nodes, latent)


class GraphAutoencoder(GAE):
    """The non-probabilistic model, on `width` input features. `seed` draws its first weights."""

    HEADS = 1

    def __init__(self, width: int, *, hidden: int = 64, latent: int = 32, seed: int = 0) -> None:
        with torch.random.fork_rng(devices=[]):  # PyG initialises from the global generator
            torch.default_generator.manual_seed(seed)
            super().__init__(GraphEncoder(width, hidden, latent, self.HEADS))

    def encode(self, graph: Graph) -> Tensor:
        """Z, without noise: (nodes, latent)."""
        return self.encoder(graph)[0]

    def sample(self, graph: Graph, generator: torch.Generator) -> tuple[Tensor, Tensor | float]:
        """The Z to train on, and the penalty that is added to its reconstruction loss."""
        return self.encode(graph), 0.0

    @torch.no_grad()
    def embed(self, graph: Graph) -> Floats:
        """Z as an array, for a `PairScorer`."""
        return self.to(graph.links.device).encode(graph).cpu().numpy()


class VariationalGraphAutoencoder(GraphAutoencoder, VGAE):
    """A second head gives each node's log standard deviation; the first is its mean."""

    HEADS = 2

    def sample(self, graph: Graph, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        mean, log_std = self.encoder(graph)
        log_std = log_std.clamp(max=MAX_LOG_STD)
        noise = torch.randn(mean.shape, generator=generator, device=mean.device)
        # kl_loss is a mean over nodes; Kipf and Welling divide it by their number once more.
        return mean + noise * log_std.exp(), self.kl_loss(mean, log_std) / graph.size


def random_gcn(features: Floats, links: Indices, *, seed: int = 0) -> PairScorer:
    """A control: the cosine of Z under the weights from which a GAE with this seed would start."""
    graph = Graph.build(links, len(features), features)
    return InnerProduct(GraphAutoencoder(graph.width, seed=seed).embed(graph), cosine=True)
