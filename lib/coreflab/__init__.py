"""Cross-document event and entity coreference: corpora, models, scoring and tracked studies."""

import warnings

from coreflab import ipython_startup  # noqa: F401

__version__ = "0.2.0"

# In a notebook, every library that imports `tqdm.auto` would advise installing widgets.
warnings.filterwarnings("ignore", "IProgress not found")
