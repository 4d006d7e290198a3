"""Declare that the numbered notebooks, as they are now, give the results that they gave before.

Run `make fingerprints` after changing a notebook's code. If the change moves its results, raise
the `model_version` of its parameters first.
"""

from pathlib import Path

import nbformat

from coreflab.parameters import NOTEBOOKS
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.tracking.identity import SEAL, seal

if __name__ == "__main__":
    for name, parameters in NOTEBOOKS.items():
        if "protocol" in parameters.constants:
            path = Path(__file__).parents[2] / "notebooks" / f"{name}.ipynb"
            notebook = nbformat.read(path, as_version=4)
            notebook.metadata[SEAL] = seal(NotebookFile.read(path), parameters)
            nbformat.write(notebook, path)
