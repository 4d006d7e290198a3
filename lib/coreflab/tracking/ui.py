"""Addresses that open the MLflow UI on a table of runs, with the few columns that matter.

Left alone, the UI opens an experiment on a page for language-model traces, which is empty here.
"""

import json

from coreflab.tracking.frame import VIEWS
from coreflab.tracking.records import FROM_FILE
from coreflab.tracking.store import Store

_VIEW = "coreflab"
_COSTS = ["train_cpu_seconds", "peak_ram_mb"]


def run_tables(store: Store) -> dict[str, str]:
    """Each experiment's address after the host's. The one that the user last ran in is first."""
    tables, latest = {}, {}
    for experiment in store.client.search_experiments():
        number, name = experiment.experiment_id, experiment.name
        if not (newest := store.client.search_runs([number], max_results=1)):
            continue
        tables[name] = f"/#/experiments/{number}/runs?workflowType=machine_learning"
        scores = list(VIEWS.get(name.rpartition(" ")[2], {}).values())
        if scores:
            metrics = [*scores, f"validation_{scores[0]}", *_COSTS]
            view = {"selectedColumns": [f"metrics.`{metric}`" for metric in metrics]}
            store.client.set_experiment_tag(
                number, f"mlflow.sharedViewState.{_VIEW}", json.dumps(view)
            )
            tables[name] += f"&viewStateShareKey={_VIEW}"
        is_own = FROM_FILE not in newest[0].data.tags and bool(newest[0].data.params)
        started = newest[0].info.start_time if is_own else 0
        latest[name] = (not scores, -started, name)
    return {name: tables[name] for name in sorted(tables, key=latest.__getitem__)}
