import pytest

from coreflab.reports import bi_encoder
from coreflab.tracking import Comparer
from made_runs import record, scored


def logged(prefix, **systems):
    """Each system has its lead over a pair model that scores 0.8, and a p-value."""
    metrics = {f"{prefix}_pairs_conll_f1": 0.8}
    for system, (lead, p_value) in {"propagated": (-0.01, 0.5), **systems}.items():
        own = {"conll_f1": 0.8 + lead, "difference": lead, "p_value": p_value}
        metrics |= {f"{prefix}_{system}_{name}": value for name, value in own.items()}
    return metrics


def run(metrics, **params):
    return record("bi_encoder", protocol="unseen", metrics=metrics, train_fraction=None, **params)


def page(*runs):
    (found,) = bi_encoder.pages(scored(runs), Comparer(None))
    text = "\n".join(part for part in found.parts if isinstance(part, str))
    return {table.name: table.rows for table in found.tables}, text


@pytest.mark.parametrize(
    ("seeds", "verdict", "standing"),
    [
        ([(0.02, 0.01), (0.04, 0.04)], "an autoencoder beats", "clearly better (+3.0)"),
        ([(0.02, 0.01), (0.04, 0.2)], "no autoencoder clearly", "not clearly different (+3.0)"),
        (
            [(-0.02, 0.01), (0.04, 0.01)],
            "no autoencoder clearly",
            "not clearly different (+1.0) since the seeds",
        ),
        ([(-0.02, 0.01), (-0.04, 0.01)], "the pair model beats both", "clearly worse (-3.0)"),
    ],
)
def test_a_verdict_needs_every_seed(seeds, verdict, standing):
    metrics = [logged("confident", gae=own, chain_gae=(-0.05, 0.001)) for own in seeds]
    tables, text = page(*(run(each, seed=seed) for seed, each in enumerate(metrics)))
    assert f"**{verdict}" in text and f"GAE is {standing}" in text
    assert tables["confident_links"][2]["p"] == f"{max(p for _, p in seeds):.3f}"
    assert "With some links known: not run." in text


def test_each_share_has_its_rows_and_verdict_and_dev_runs_give_way():
    metrics = {"known_0_pairs_conll_f1": 0.7}
    metrics |= logged("known_5", gae=(-0.1, 0.01), chain_gae=(-0.1, 0.01))
    metrics |= logged("known_15", gae=(0, 1), chain_gae=(0.1, 0.0001), pooled=(0.05, 0.01))
    on_dev = run(logged("known_5", gae=(0.2, 0), chain_gae=(0.2, 0)), score_on="dev")
    tables, text = page(run(metrics), on_dev, run({}, epochs=1))
    rows = [tuple(row.values())[1:] for row in tables["known_links"]]
    assert rows[:2] == [
        ("0%", "pair model", "70.0", "-", "-"),
        ("5%", "pair model", "80.0", "-", "-"),
    ]
    assert rows[-1] == ("15%", "chain_gae", "90.0", "+10.0", "<0.001") and len(rows) == 10
    assert " 5% of the links known: **the pair model beats both" in text
    assert "15% of the links known: **an autoencoder beats" in text
    assert "control: pooled is clearly better (+5.0)" in text
    assert "dev topics" in page(on_dev)[1]
