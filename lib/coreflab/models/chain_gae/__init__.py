"""A masked graph autoencoder that pools its mentions over the chains that are known so far.

docs/chain-gae.md describes the method. Only a mention's ten nearest neighbours in its topic are
candidates for the second round. The networks learn inside topics, so a pair across topics has its
probability scaled down by how much rarer the known links are there. At most 256 axes are used.
"""

from coreflab.models.chain_gae.model import ChainAutoencoder
from coreflab.models.chain_gae.nodes import Nodes
from coreflab.models.chain_gae.training import train_chain_autoencoder

__all__ = ["ChainAutoencoder", "Nodes", "train_chain_autoencoder"]
