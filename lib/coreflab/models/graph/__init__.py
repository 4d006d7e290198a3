"""Graph autoencoders over mentions (De Langhe et al. 2023, after Kipf and Welling 2016)."""

import warnings

with warnings.catch_warnings():
    # Importing PyG sets this off from torch 2.14, and a user can do nothing about it.
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    import torch_geometric  # noqa: F401

from coreflab.models.graph.autoencoders import (
    GraphAutoencoder,
    VariationalGraphAutoencoder,
    random_gcn,
)
from coreflab.models.graph.layers import Graph
from coreflab.models.graph.training import EarlyStopping, train_autoencoder

__all__ = [
    "EarlyStopping",
    "Graph",
    "GraphAutoencoder",
    "VariationalGraphAutoencoder",
    "random_gcn",
    "train_autoencoder",
]
