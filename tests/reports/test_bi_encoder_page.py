from coreflab.reports import bi_encoder
from made_runs import comparer, record, scored


def run(model, score, *, dev=0.5, more=None, **params):
    metrics = {"entity_conll_f1": score - 0.1, "validation_conll_f1": dev, **(more or {})}
    return record(model, score, protocol="unseen", metrics=metrics, train_fraction=None, **params)


def tables(*runs):
    (page,) = bi_encoder.pages(scored(runs), comparer())
    return {table.name.removeprefix("bi_encoder_"): table.rows for table in page.tables}


def test_models_are_chosen_on_dev_and_compared_only_on_one_split():
    found = tables(
        run("bi_encoder", 0.80, dev=0.9, more={"corpus_level_conll_f1": 0.7}),
        run("bi_encoder", 0.82, dev=0.9, more={"corpus_level_conll_f1": 0.72}, seed=1),
        run("bi_encoder", 0.99, dev=0.8, epochs=9),
        run("bi_encoder", 0.60, score_on="dev", split_fingerprint="s1"),
        run("mention_pair", 0.75, dev=0.8),
        run("mention_pair", 0.95, dev=0.7, epochs=9),
        run("lemma", 0.5, dev=0.99, topics="none", split_fingerprint="s2"),
    )
    scores = [(row["Scored"], row["Events"]) for row in found["scores"]]
    assert scores == [("as in the protocol", "81.0 ± 1.4"), ("at corpus level", "71.0 ± 1.4")]
    assert [(row["Events"], row["Entities"]) for row in found["leads"]] == [("75.0", "65.0")]
    assert [row["Events"] for row in found["ablations"]] == ["60.0"]


def test_dev_runs_alone_give_no_test_scores():
    assert list(tables(run("bi_encoder", 0.6, score_on="dev"))) == ["ablations"]
