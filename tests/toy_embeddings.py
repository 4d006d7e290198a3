"""Small random embeddings in the file formats of the real ones."""

import json

import h5py
import numpy as np


def write_elmo(folder, *, projection=4, cell=8):
    filters, characters = [[1, 3], [3, 5]], 4
    pooled = sum(count for _, count in filters)
    shapes = {
        "char_embed": (261, characters),
        "CNN_proj/W_proj": (pooled, projection),
        "CNN_proj/b_proj": (projection,),
    }
    for i, (width, count) in enumerate(filters):
        shapes |= {f"CNN/W_cnn_{i}": (1, width, characters, count), f"CNN/b_cnn_{i}": (count,)}
    for gate in ("carry", "transform"):
        shapes |= {f"CNN_high_0/W_{gate}": (pooled, pooled), f"CNN_high_0/b_{gate}": (pooled,)}
    for way, layer in np.ndindex(2, 2):
        lstm = f"RNN_{way}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
        shapes[f"{lstm}/W_0"] = (2 * projection, 4 * cell)
        shapes |= {f"{lstm}/B": (4 * cell,), f"{lstm}/W_P_0": (cell, projection)}

    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    with h5py.File(folder / "weights.hdf5", "w") as file:
        for name, shape in shapes.items():
            file[name] = rng.normal(scale=0.5, size=shape).astype(np.float32)
    options = {
        "lstm": {
            "cell_clip": 3,
            "proj_clip": 3,
            "use_skip_connections": True,
            "n_layers": 2,
            "projection_dim": projection,
            "dim": cell,
        },
        "char_cnn": {
            "embedding": {"dim": characters},
            "filters": filters,
            "n_highway": 1,
            "max_characters_per_token": 50,
            "activation": "relu",
        },
    }
    (folder / "options.json").write_text(json.dumps(options))
    return folder
