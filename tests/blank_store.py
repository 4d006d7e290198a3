"""An empty store without the seconds that MLflow's migrations take to make one."""

import tempfile
from functools import cache
from pathlib import Path

from coreflab.tracking.schema import prepare_database


@cache
def _database():
    with tempfile.TemporaryDirectory() as folder:
        prepare_database(path := Path(folder) / "mlflow.db")
        return path.read_bytes()


def write_blank_store(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_database())
