"""Graph autoencoders over mentions (De Langhe et al. 2023, after Kipf and Welling 2016)."""

from coreflab.models.graph.autoencoders import GraphAutoencoder, VariationalGraphAutoencoder
from coreflab.models.graph.layers import Graph
from coreflab.models.graph.training import train_autoencoder

__all__ = ["Graph", "GraphAutoencoder", "VariationalGraphAutoencoder", "train_autoencoder"]
