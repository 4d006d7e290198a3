import io

import pandas as pd
import pytest

from coreflab.reports import graph_paper
from made_runs import bounded, comparer, record, search
from made_runs import scored as frame

BERT = {"encoder": "bert-base-cased", "layers": "last"}


def scored(model, score, fraction=0.05, **params):
    return record(model, score, metrics=bounded(score), train_fraction=fraction, **BERT, **params)


def tables(runs):
    (page,) = (
        page
        for page in graph_paper.pages(frame(runs), comparer())
        if page.path == "ecbplus-own/chain_gae"
    )
    return page.tables


def leads(table):
    return [(row["Model"].replace(" (BERT)", ""), row["Hard lead"][:4]) for row in table.rows]


def test_its_usual_settings_meet_the_best_rival_and_then_its_own_ablations():
    tuned = scored("gae", 0.88, learning_rate=0.01)
    runs = [scored("chain_gae", 0.92), scored("chain_gae", 0.99, epochs=1), scored("gae", 0.8)]
    runs += [scored("pooled", 0.89), scored("cosine", 0.84), tuned, *search(tuned)]
    runs.append(scored("pooled", 0.999, split_seed=1))
    controls, paper, ablations = tables(runs)
    at_5, at_25 = controls.rows[:2]
    assert (at_5["chain_gae"], at_5["Rival"]) == ("92.0", "pooled (BERT)")
    assert (at_5["Lead"], at_5["p"]) == ("+3.0 (+2.7 to +3.3)", "<0.001†")
    assert (at_25["chain_gae"], at_25["Rival"], at_25["Lead"]) == ("not run",) * 3
    assert paper.rows[0]["Rival"] == "GAE (BERT), tuned"
    assert pd.read_csv(io.StringIO(paper.csv()))["difference"][0] == pytest.approx(0.04)
    assert leads(ablations) == [("chain_gae, epochs=1", "-7.0"), ("chain_gae", "-")]


def test_every_other_split_and_corpus_gets_a_ranking():
    runs = []
    for other in (
        {},
        {"split_seed": 1},
        {"holdout": "mentions"},
        {"kind": "entity"},
        {"corpus": "gvc"},
    ):
        runs += [scored("chain_gae", 0.9, **other), scored("pooled", 0.95, **other)]
        runs.append(scored("gae", 0.85, **other))
    _, _, *rankings = tables(runs)
    assert [table.title.replace(", 5% of the links known", "") for table in rankings] == [
        "Ranking: ECB+, new mentions",
        "Ranking: ECB+ entities",
        "Ranking: ECB+, random split 1",
        "Ranking: gvc",
    ]
    for table in rankings:
        assert leads(table) == [("pooled", "-5.0"), ("chain_gae", "-"), ("GAE", "+5.0")]
