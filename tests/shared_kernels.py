"""One fork server for all the kernels of a test process, so that torch is imported only once.

Tests that start the command itself still get a server for each notebook, as a user does.
"""

import os
import threading
from functools import cache
from pathlib import Path

from coreflab.studies.kernels import ForkServer, imported_modules

ROOT = Path(__file__).parent.parent
IMPORTED_ON_FIRST_USE = ["transformers.models.bert.modeling_bert", "sentence_transformers", "peft"]
_ONE_AT_A_TIME = threading.Lock()


@cache
def _server():
    notebooks = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("lib/coreflab/templates/*.ipynb")]
    modules = sorted({module for path in notebooks for module in imported_modules(path)})
    of_one_test = ("COREFLAB_", "MLFLOW_TRACKING_URI")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(of_one_test)}
    environment |= {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
    environment["PYTHONWARNINGS"] = "ignore:IProgress not found"
    return ForkServer(modules + IMPORTED_ON_FIRST_USE, None, ROOT, environment)


class SharedForkServer:
    """Takes the place of a `ForkServer`. The one behind it ends with this process."""

    def __init__(self, modules, reading, root, environment):
        self.process, self._environment = _server().process, environment

    def fork(self, arguments, folder, environment):
        with _ONE_AT_A_TIME:
            return _server().fork(arguments, folder, {**self._environment, **environment})

    def close(self):
        pass
