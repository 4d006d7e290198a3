"""The normalised adjacency matrix that graph convolutions and the `propagated` control share."""

import numpy as np
from scipy.sparse import csr_array

from coreflab.arrays import Indices


def normalised_adjacency(links: Indices, size: int) -> csr_array:
    """D^-1/2 (A + I) D^-1/2 for distinct unordered links (n, 2); it is its own transpose."""
    loops = np.arange(size)
    rows = np.concatenate([links[:, 0], links[:, 1], loops])
    columns = np.concatenate([links[:, 1], links[:, 0], loops])
    scale = np.bincount(rows, minlength=size) ** -0.5
    weights = (scale[rows] * scale[columns]).astype(np.float32)
    return csr_array((weights, (rows, columns)), shape=(size, size))
