"""The MLflow store, the run record, and queries over them."""

import os

# MLflow reads these as it is imported. The first two stop it from calling home.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

from coreflab.tracking.comparing import Comparer, compare_configurations
from coreflab.tracking.frame import scored_runs
from coreflab.tracking.identity import watch_modules
from coreflab.tracking.loading import load_run
from coreflab.tracking.records import RunRecord
from coreflab.tracking.runs import Run, start_run
from coreflab.tracking.store import Store

watch_modules()  # a notebook imports this in its first cell

__all__ = [
    "Comparer",
    "Run",
    "RunRecord",
    "Store",
    "compare_configurations",
    "load_run",
    "scored_runs",
    "start_run",
]
