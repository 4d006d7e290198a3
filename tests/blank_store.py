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


def prepare_quickly(path):
    """`prepare_database`, which takes a copy where there is no file yet."""
    if path.exists():
        return prepare_database(path)
    write_blank_store(path)
    return True
