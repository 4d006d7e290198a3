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
    for path in (Path(__file__).parents[2] / "notebooks").glob("[0-9]*.ipynb"):
        parameters = NOTEBOOKS[path.stem]
        if "protocol" in parameters.constants:
            notebook = nbformat.read(path, as_version=4)
            notebook.metadata[SEAL] = seal(NotebookFile.read(path), parameters)
            nbformat.write(notebook, path)
