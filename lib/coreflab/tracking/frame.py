"""Runs as a pandas DataFrame."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from coreflab.tracking.records import CONFIGURATION, NAME, RunRecord

_LEADING = ["run_id", "name", "configuration", "configuration_id", "reference", "start_time"]
_TEXT_PARAMS = ("corpus", "model", "code", "search", "_fingerprint", "_revision")


def runs_frame(records: Sequence[RunRecord]) -> pd.DataFrame:
    """A row for each run. Params become numbers or booleans where a whole column allows it.

    A metric that has the name of a param gets the prefix `metrics.`, as `loss` does.
    """
    about = [
        (
            record.origin,
            record.tags.get(NAME),
            record.tags.get(CONFIGURATION, record.configuration_id),
            record.configuration_id,
            record.is_reference,
            pd.Timestamp(record.start_time, unit="ms", tz="UTC"),
        )
        for record in records
    ]
    params = pd.DataFrame([record.params for record in records]).sort_index(axis=1)
    params = pd.DataFrame({name: _typed(params[name]) for name in params})
    params = params.rename(columns={name: f"params.{name}" for name in _LEADING})
    metrics = pd.DataFrame([record.metrics for record in records]).sort_index(axis=1)
    metrics = metrics.rename(columns={name: f"metrics.{name}" for name in [*_LEADING, *params]})
    return pd.concat([pd.DataFrame(about, columns=_LEADING), params, metrics], axis=1)


def _typed(column: pd.Series) -> pd.Series:
    """MLflow keeps every param as text."""
    if str(column.name).endswith(_TEXT_PARAMS):  # a hash may happen to read as a number
        return column
    if set(column.dropna()) <= {"True", "False"}:
        return column.map({"True": True, "False": False})
    with suppress(ValueError):
        return pd.to_numeric(column)
    return column
