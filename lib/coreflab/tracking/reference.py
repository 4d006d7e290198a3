"""Adding a run to the project's reference runs, with its predictions."""

from coreflab.tracking.records import RunRecord, add_record
from coreflab.tracking.store import Store


def keep_as_reference(record: RunRecord, store: Store) -> None:
    """The run takes the place of an earlier run of the same configuration and seed."""
    workspace = store.workspace
    if not record.is_trial and (predictions := store.predictions(record)):
        predictions.save(workspace.reference_predictions(record.origin), share_keys=True)
    for replaced in add_record(record, workspace.reference_runs):
        if replaced.origin != record.origin:
            workspace.reference_predictions(replaced.origin).unlink(missing_ok=True)
