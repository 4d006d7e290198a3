import pytest

from coreflab.features.embeddings.elmo_features import OFFICIAL_NAME
from coreflab.parameters import JointParameters
from coreflab.reports import embedding_paper, leaderboard, report_pages, write_report
from coreflab.reports.embedding_paper.published import GROUPS
from made_runs import record

BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"
REAL = {
    None: "none",
    "GloVe": "glove-wiki-gigaword-300",
    "Word2Vec": "word2vec-google-news-300",
    "FastText": "fasttext-wiki-news-subwords-300",
    "ELMo": OFFICIAL_NAME,
    "BERT": BERT,
    "GPT-2": GPT2,
}
STAND_INS = REAL | {
    "GloVe": "en_core_web_lg-3.8.0",
    "Word2Vec": "word2vec-trained",
    "FastText": "en_core_web_lg-3.4.0",
    "ELMo": BERT,
}
# Made-up scores, in the order that the paper found: (events, entities) of each embedding alone.
ALONE = {
    None: (0.4, 0.4),
    "GloVe": (0.74, 0.70),
    "Word2Vec": (0.52, 0.52),
    "FastText": (0.71, 0.72),
    "ELMo": (0.76, 0.75),
    "BERT": (0.73, 0.70),
    "GPT-2": (0.71, 0.72),
}


def run(scores, *, metrics=None, model="joint", profile="cpu", **params):
    usual = JointParameters(model=model, profile=profile).model_dump(exclude_none=True)
    values = usual | JointParameters.constants | {"notebook": JointParameters.notebook}
    values |= {"corpus": "ecbplus", "kind": None, "train_fraction": None, **params}
    named = {
        prefix + name: score
        for prefix, score in zip(("", "entity_"), scores, strict=True)
        for name in ("conll_f1", "muc_f1")
    }
    return record(metrics=named | (metrics or {}), **values)


def study(names, profile):
    yield run((0.76, 0.69), model="lemma", profile=profile)
    for model in dict.fromkeys(m for group in GROUPS.values() for m in group.values()):
        count = sum(map(bool, model))
        parts = ALONE[model.static], ALONE[model.contextual], (0.69 * model.characters,) * 2
        scores = [max(kind) + 0.01 * max(count - 1, 0) for kind in zip(*parts, strict=True)]
        costs = dict.fromkeys(("epochs_to_converge", "train_seconds", "epoch_seconds"), 9 - count)
        costs |= {"scorer_parameters": 10 ** (count + 3), "train_peak_ram_mb": 500 + count}
        costs |= {"lemma_difference": scores[0] - 0.76, "lemma_p_value": 0.0001}
        embeddings = {"static": names[model.static], "encoder": names[model.contextual]}
        yield run(scores, metrics=costs, profile=profile, characters=model.characters, **embeddings)


def pages(records):
    return {page.path.partition("/")[2]: page for page in embedding_paper.pages(list(records))}


def verdicts(records):
    table, *paragraphs, _ = embedding_paper.findings(list(records))
    return [row["Verdict"] for row in table.rows], [p.rpartition("**. ")[2] for p in paragraphs]


def test_a_stand_in_never_fills_a_papers_row():
    table, _ = pages(study(STAND_INS, "cpu"))["embeddings_cpu"].tables
    papers = [row for row in table.rows[1:] if "stand-in" not in row["Model"]]
    assert len(papers) == 20
    filled = [row["Model"] for row in papers if row["Events CoNLL"] != "not run"]
    assert filled == ["Char", "No word embed", "Only BERT", "Only GPT-2"]
    assert table.rows[2]["Embeddings"] == "en_core_web_lg-3.8.0 + bert-base-uncased + characters"
    assert len({row["Embeddings"] for row in table.rows[1:] if row["Seeds"] != "0"}) == 14


def test_seeds_are_averaged_and_other_settings_are_kept_apart():
    char = {"encoder": "none", "static": "none"}
    runs = [run((score, 0.5), seed=seed, **char) for seed, score in enumerate([0.6, 0.7, 0.8])]
    runs += [run((0.1, 0.1), joint=False, **char), run((0.2, 0.2), model_version=0, **char)]
    found = pages([*runs, run((0.3, 0.3), encoder="mine", static="none")])
    rows = {row["Model"]: row for row in found["embeddings_cpu"].tables[0].rows}
    assert (rows["Char"]["Events CoNLL"], rows["lemma"]["Events CoNLL"]) == (
        "70.0 ± 10.0",
        "not run",
    )
    assert rows["joint"]["Embeddings"] == "mine + characters"
    (board,) = leaderboard.pages(runs)
    assert {row["Model"]: row["Events"] for row in board.tables[0].rows if "Rank" in row} == {
        "joint characters, model_version=1": "70.0 ± 10.0",
        "joint characters, model_version=0": "20.0",
        "joint characters, joint=False": "10.0",
    }


def test_the_papers_own_embeddings_test_its_claims():
    runs = list(study(REAL, "paper"))
    assert verdicts(runs)[0] == ["holds"] * 8 + ["does not hold", "not tested"]
    strong = run(
        (0.9, 0.9), profile="paper", encoder="none", static=REAL["Word2Vec"], characters=False
    )
    assert verdicts([*runs, strong])[0][3:5] == ["does not hold"] * 2


def test_stand_ins_and_narrow_layers_leave_claims_untested():
    full = {"encoder": BERT, "static": STAND_INS["GloVe"]}
    found, measured = verdicts([*study(STAND_INS, "cpu"), run((0.7, 0.7), joint=False, **full)])
    assert found == ["not tested"] * 6 + ["holds", "holds", "does not hold", "holds"]
    assert measured[1].startswith("With narrow layers and stand-in embeddings: 93%")  # 69 of 74
    assert measured[5] == "Not run: ELMo."
    assert verdicts([]) == (["not tested"] * 10, ["Not run."] * 10)


@pytest.mark.parametrize("kept", [slice(None), slice(1, 2)], ids=["all", "one run"])
def test_the_report_has_figures_3_to_11(kept, tmp_path):
    few = run((0.1, 0.1), encoder="none", static="none", width="full", topic_limit=2, epochs=1)
    write_report(report_pages([*list(study(STAND_INS, "cpu"))[kept], few]), tmp_path)
    drawn = {path.stem.removeprefix("embeddings_") for path in tmp_path.glob("*/*.png")}
    assert drawn == {f"cpu_figure{n}" for n in range(3, 12)} | {
        f"full_width_figure{n}" for n in (5, 6)
    }
    assert "on only 2 topic" in (tmp_path / "ecbplus-own/embeddings_full_width.md").read_text()
    assert "Poumay and Ittoo 2021, on ecbplus" in (tmp_path / "findings.md").read_text()
