"""Run records with made-up numbers, for testing the store and the report."""

import itertools

from coreflab.tracking import RunRecord
from coreflab.tracking.records import KEY, REFERENCE, run_key

_CLOCK = itertools.count(1_700_000_000_000)


def record(model="gae", score=0.5, *, reference=False, metrics=None, tags=None, **params):
    notebooks = {"gae": "04_gae", "vgae": "05_vgae", "mention_pair": "06_mention_pair"}
    values = {
        "notebook": notebooks.get(model, "03_baselines"),
        "model": model,
        "corpus": "ecbplus",
        "corpus_fingerprint": "c0",
        "protocol": "masked",
        "profile": "cpu" if model == "mention_pair" else "full",
        "kind": "event",
        "language": "en",
        "train_fraction": 0.85,
        "split_seed": 0,
        "split_fingerprint": "s0",
        "seed": 0,
        **params,
    }
    values = {name: str(value) for name, value in values.items() if value is not None}
    time = next(_CLOCK)
    distances = {
        f"{which}_{distance}_distance_hard": 1.0
        for which in ("tp", "link")
        for distance in ("span", "normalised", "sentence")
    }
    return RunRecord(
        format_version=1,
        run_id=f"{time:032x}",
        experiment=f"{values['corpus']} masked",
        status="FINISHED",
        start_time=time,
        params=values,
        metrics={"conll_f1": score, "conll_f1_hard": score, **distances, **(metrics or {})},
        tags={KEY: run_key(values), REFERENCE: str(reference).lower(), **(tags or {})},
    )
