"""A masked graph autoencoder that pools its mentions over the chains that are known so far."""

from coreflab.models.chain_gae.model import ChainAutoencoder
from coreflab.models.chain_gae.nodes import Nodes
from coreflab.models.chain_gae.training import train_chain_autoencoder

__all__ = ["ChainAutoencoder", "Nodes", "train_chain_autoencoder"]
