from itertools import product

import numpy as np
import pytest

from coreflab.evaluation.predictions import Chains, Predictions
from coreflab.evaluation.significance import paired_contrast
from coreflab.features.embeddings.elmo_features import OFFICIAL_NAME
from coreflab.parameters import JointParameters
from coreflab.reports import embedding_paper, leaderboard, report_pages, write_report
from coreflab.reports.embedding_paper.published import GROUPS
from coreflab.reports.tables import Table
from coreflab.tracking.frame import runs_frame
from made_runs import comparer, record, scored
from simulated_chains import simulate_key, simulate_response

BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"
REAL = {
    None: "none",
    "GloVe": "glove-wiki-gigaword-300",
    "Word2Vec": "word2vec-google-news-300",
    "FastText": "wiki-news-300d-1M.vec",
    "ELMo": OFFICIAL_NAME,
    "BERT": "google-bert/bert-large-uncased",
    "GPT-2": GPT2,
}
STAND_INS = REAL | {
    "GloVe": "en_core_web_lg-3.8.0",
    "Word2Vec": "word2vec-trained",
    "FastText": "en_core_web_lg-3.4.0",
    "ELMo": BERT,
}
FULL = {"encoder": BERT, "static": STAND_INS["GloVe"]}
AS_THE_AUTHORS = {"roles": "parse", "heads": "parse", "entity_start": "resolver"}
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
        for name in ("conll_f1", "muc_f1", "conll_f1_low", "conll_f1_high")
    }
    return record(metrics=named | (metrics or {}), **values)


def study(names, profile, seeds=(0, 1, 2), **settings):
    yield run((0.76, 0.69), model="lemma", profile=profile)
    models = dict.fromkeys(m for group in GROUPS.values() for m in group.values())
    for model, seed in product(models, seeds):
        count = model.families
        parts = ALONE[model.static], ALONE[model.contextual], (0.69 * model.characters,) * 2
        gain = 0.01 * max(count - 1, 0) + 0.001 * (seed - 1)
        scores = [max(kind) + gain for kind in zip(*parts, strict=True)]
        times = "epochs_to_converge", "epochs_run", "train_cpu_seconds", "inference_cpu_seconds"
        costs = dict.fromkeys(times, 9 - count)
        size = model.size if profile == "paper" else 10_000 * 5**count
        costs |= {"scorer_parameters": size, "train_peak_ram_mb": 500 + count}
        costs |= {"lemma_difference": scores[0] - 0.76, "lemma_p_value": 0.0001}
        params = {"static": names[model.static], "encoder": names[model.contextual], **settings}
        params |= {"characters": model.characters, "seed": seed}
        if model.contextual == "GPT-2" and profile == "paper":
            params["encoder_scale"] = 0.01
        if not model.contextual:
            params.pop("encoder_layers", None)
        yield run(scores, metrics=costs, profile=profile, **params)


def pages(records, predictions=lambda record: None):
    records = list(records)
    found = embedding_paper.pages(scored(records), comparer(records, predictions))
    return {page.path.partition("/")[2]: page for page in found}


class Findings:
    """For each claim, by its number from 0: the verdict, the paragraph and the evidence."""

    def __init__(self, records, predictions=lambda record: None):
        records = list(records)
        self.table, *parts = embedding_paper.findings(
            scored(records), comparer(records, predictions)
        )
        self.verdicts = [row["Verdict"] for row in self.table.rows]
        self.text = [part for part in parts if isinstance(part, str) and "Verdict:" in part]
        tables = (part for part in parts if isinstance(part, Table))
        self.evidence = {int(t.name.rpartition("_")[2]) - 1: t.rows for t in tables}

    def figures(self, number):
        return [self.evidence[number][0][name] for name in ("First", "Second", "Difference")]


def lead(first, second):
    found = paired_contrast([(1, [first]), (-1, [second])])
    return f"{100 * found.difference:+.1f} ({100 * found.low:+.1f} to {100 * found.high:+.1f})"


def ranked(runs):
    (board,) = leaderboard.pages(scored(runs))
    return {r["Model"]: r["Events"] for r in board.tables[0].rows if r["Source"] != "published"}


def until_converged(epochs, **params):
    """Three runs under the paper's stopping rule, whose best epochs are about `epochs`."""
    for seed in range(3):
        best = epochs + seed - 1
        times = {"epochs_to_converge": best, "epochs_run": best + 7, "train_cpu_seconds": 10 * best}
        yield run((0.7, 0.6), metrics=times, seed=seed, epochs=50, patience=7, **params)


def test_table_1_has_the_papers_groups_and_a_stand_in_never_passes_for_its_embedding():
    table = embedding_paper.table1(scored(study(STAND_INS, "cpu")))
    _, *rows = table.rows
    models = {row["Model"]: (row["Static"], row["Contextual"], row["Char"]) for row in rows}
    assert len(models) == 20 and len(set(models.values())) == 16
    assert [n for n, row in enumerate(rows) if row["Group"]] == [0, 8, 14]
    unmarked = [name for name, parts in models.items() if "*" not in "".join(parts)]
    assert unmarked == ["Char", "No word embed", "Only BERT", "Only GPT-2"]
    assert models["ELMo"] == ("GloVe*", "ELMo*", "yes")
    assert models["BERT"] == ("GloVe*", "BERT", "yes")
    notes = " ".join(table.notes)
    assert "bert-base-uncased for ELMo" in notes and '"BERT" is' not in notes


def test_table_1_sets_the_papers_figures_beside_ours_on_its_corpus_alone():
    rows = embedding_paper.table1(scored(study(STAND_INS, "cpu"))).rows
    shown = {row["Model"]: (row["Mean"], row["Published"]) for row in rows}
    assert shown["Only GloVe"] == shown["Static"] == ("72.0", "mean 72.73")
    assert shown["Only FastText"] == ("71.5", "")
    (row,) = embedding_paper.table1(scored([run((0.7, 0.6), corpus="gvc", **FULL)])).rows[:1]
    assert "Published" not in row


def test_models_that_were_not_run_are_named_below_table_1():
    runs = [r for r in study(STAND_INS, "cpu") if r.params.get("encoder") != REAL["BERT"]]
    table = embedding_paper.table1(scored(runs))
    assert len(table.rows) == 19 and "Not run: BERT, Only BERT." in table.notes
    assert Findings(runs).text[6].endswith("**not tested**. Not run: BERT.")


def test_figures_name_embeddings_as_the_paper_does():
    plot = embedding_paper.figures(scored(study(STAND_INS, "cpu", seeds=[0])))[-1]
    names = [text.get_text() for text in plot.figure.axes[0].texts][-3:]
    assert names == ["ELMo*", "BERT", "GPT-2"]
    assert "A * marks a stand-in: bert-base-uncased for ELMo." in plot.caption


def test_the_share_of_the_size_is_that_of_the_models_that_were_scored():
    found = Findings(study(STAND_INS, "cpu"))
    score, size = found.evidence[1]
    assert "88% of the full model" in score["Compared"]
    assert "50,000 of 1,250,000 weights" in size["Compared"] and size["Second"] == "4.0"
    assert found.verdicts[1] == "mixed" and "678,301 of 54,481,147" in found.text[1]


@pytest.mark.parametrize(
    ("full", "char", "verdict"), [(14, 24, "holds"), (24, 14, "does not hold")]
)
def test_convergence_is_judged_and_drawn_under_the_papers_stopping_rule(full, char, verdict):
    runs = [*study(STAND_INS, "cpu"), *until_converged(full, **FULL)]
    runs += until_converged(char, encoder="none", static="none")
    runs += [*until_converged(40, width=484, **FULL), *until_converged(40, score_on="dev", **FULL)]
    found = Findings(runs)
    assert found.verdicts[2] == verdict and found.figures(2)[:2] == [f"{char}.0", f"{full}.0"]
    assert "bert-base-uncased for ELMo" in found.text[2]
    report = pages(runs)
    assert "embeddings_cpu_2" not in report
    figure5 = report["embeddings_cpu"].plots[2]
    assert [bar.get_width() for bar in figure5.figure.axes[1].patches] == [full, char]
    assert "at most 50 epoch" in figure5.caption
    assert "epochs=50" not in report["embeddings_cpu"].plots[3].caption


def test_seeds_are_averaged_and_other_settings_are_kept_apart():
    char = {"encoder": "none", "static": "none"}
    runs = [run((score, 0.5), seed=seed, **char) for seed, score in enumerate([0.6, 0.7, 0.8])]
    runs += [run((0.1, 0.1), joint=False, **char), run((0.2, 0.2), model_version=0, **char)]
    found = pages([*runs, run((0.3, 0.3), encoder="mine", static="none")])
    rows = {row["Model"]: row["Events"] for row in found["embeddings_cpu"].tables[0].rows}
    assert rows == {"Char": "70.0 ± 10.0", "Joint (mine + chars)": "30.0"}
    assert ranked(runs) == {
        "Joint (chars), model_version=1": "70.0 ± 10.0",
        "Joint (chars), model_version=0": "20.0",
        "Joint (chars), joint=False": "10.0",
    }


def test_the_papers_own_embeddings_test_its_claims():
    runs = list(study(REAL, "paper", **AS_THE_AUTHORS))
    found = Findings(runs)
    assert found.verdicts[:11] == ["holds"] * 8 + ["mixed"] + ["not tested"] * 2
    assert found.figures(11) == ["78.0", "76.0", "+2.0"]
    assert [n for n, text in enumerate(found.text) if "rests on" in text] == [8]
    assert found.text[8].endswith("rests on starting chains from a resolver trained on ECB+.")
    size = found.evidence[1][1]
    assert "678,301 of 54,481,147 weights" in size["Compared"] and size["Second"] == "1.2"
    alone = {"encoder": "none", "static": REAL["Word2Vec"], "characters": False, **AS_THE_AUTHORS}
    strong = [run((0.9, 0.9), profile="paper", seed=seed, **alone) for seed in range(3)]
    assert Findings([*runs, *strong]).verdicts[3:5] == ["does not hold", "mixed"]


def test_a_verdict_names_its_stand_ins_and_only_a_missing_run_leaves_a_claim_untested():
    once = [run((0.7, 0.7), joint=False, seed=seed, **FULL) for seed in range(3)]
    found = Findings([*study(STAND_INS, "cpu"), *once])
    text = found.text
    untested = {n: one.partition("tested**. ")[2] for n, one in enumerate(text) if "tested*" in one}
    assert untested == {
        2: "Not run: characters for at most 50 epochs, with a patience of 7.",
        5: "Not run: ELMo. Its stand-in is a BERT, which cannot show that ELMo beats BERT.",
        9: "Not run: the Disjoint model.",
    }
    assert text[3].endswith("This rests on word2vec-trained for Word2Vec, narrow layers.")
    assert text[7].endswith("This rests on narrow layers.")
    assert text[6].endswith("rests on narrow layers.") and "uncased for ELMo" in text[8]
    assert found.table.rows[3]["Rests on"] == "stand-ins, narrow layers"
    assert found.figures(3) == ["69.0", "52.0", "+17.0"]
    assert (found.evidence[3][0]["p"], found.evidence[8][0]["p"]) == ("<0.001†", "0.001‡")


def test_with_one_seed_a_test_over_seeds_has_no_interval():
    found = Findings(study(STAND_INS, "cpu", seeds=[0], epochs=50, patience=7))
    assert found.verdicts[2] == "no clear difference" and "one seed" in found.text[2]
    assert (found.verdicts[8], found.evidence[8][0]["95% interval"]) == ("no clear difference", "-")


def test_changes_on_dev_are_paired_with_the_unchanged_model():
    rng = np.random.default_rng(0)
    key, topics = simulate_key(rng)
    changes = [({}, 0.2), ({"roles": "parse"}, 0.1), ({"disjoint": True}, 0.5)]
    runs = [run((0.8, 0.7), score_on="dev", **FULL, **change) for change, _ in changes]
    base, parsed, disjoint = chains = [
        Chains(key, simulate_response(rng, key, error), topics) for _, error in changes
    ]
    kept = {
        r.run_id: Predictions({"event": c, "entity": c}) for r, c in zip(runs, chains, strict=True)
    }
    runs += study(STAND_INS, "cpu")
    changed, against = pages(runs, lambda r: kept.get(r.run_id))["embeddings_departures"].tables
    shown = {row["Model"]: row["Events, change"] for row in changed.rows}
    assert (shown["Joint"], shown["Joint, roles=parse"]) == ("-", lead([parsed], [base]))
    leads = {row["Scored on"]: row["Lead, events"] for row in against.rows}
    assert leads == {"dev": lead([base], [disjoint]), "test": "not run"}
    found = Findings(runs, lambda r: kept.get(r.run_id))
    assert found.verdicts[9] == "holds" and "dev topics only" in found.text[9]


def test_the_unchanged_model_is_set_against_the_study_and_makes_no_study_of_its_own():
    rng = np.random.default_rng(0)
    key, topics = simulate_key(rng)
    unchanged = [run((0.7, 0.6), seed=seed, **FULL) for seed in range(3)]
    runs = [*unchanged, *study(STAND_INS, "cpu", **AS_THE_AUTHORS)]
    worse, better = (Chains(key, simulate_response(rng, key, e), topics) for e in (0.4, 0.1))

    def kept(record):
        chains = worse if record in unchanged or record.params["model"] == "lemma" else better
        return Predictions({"event": chains, "entity": chains})

    found = pages(runs, kept)
    assert "embeddings_cpu_2" not in found
    (table,) = found["embeddings_departures"].tables
    assert [(row["Model"], row["Events"]) for row in table.rows] == [
        ("Joint", "70.0 ± 0.0"),
        ("Parsed joint", "78.0 ± 0.1"),
    ]
    assert '"Parsed joint" has roles=parse, heads=parse, entity_start=resolver.' in table.notes
    gain = lead([better] * 3, [worse] * 3)
    assert table.rows[1]["Events, change"] == gain
    findings = Findings(runs, kept)
    assert findings.verdicts[11] == "holds" and findings.figures(11)[2] == gain.split()[0]


def test_dev_and_not_the_test_topics_choose_the_model_that_faces_barhom():
    def tested(test, dev, **settings):
        metrics = {"event_dev_score": dev, "entity_dev_score": dev}
        return [run((test, test), metrics=metrics, seed=s, **FULL, **settings) for s in range(3)]

    runs = [*study(STAND_INS, "cpu", roles="parse"), *tested(0.7, 0.7)]
    runs += tested(0.6, 0.8, epochs=16) + tested(0.9, 0.75, width=484)
    runs += tested(0.91, 0.9, entity_start="gold") + tested(0.92, 0.9, disjoint=True)
    found = Findings([*runs, tested(0.93, 0.9, epochs=32)[0]])  # one seed is too few to compete
    assert found.figures(8)[0] == found.figures(11)[0] == "60.0" and "best on dev" in found.text[8]
    changes = pages(runs)["embeddings_departures"].tables[0]
    shown = [row["Model"].partition(", ")[2] for row in changes.rows]
    assert shown == ["", "roles=parse", "epochs=16", "width=484", "disjoint=True"]


def test_a_label_names_the_chains_that_entities_start_from_and_gold_ones_are_another_task():
    starts = ("string_match", "resolver", "gold")
    shown = ranked(run((0.7, 0.6), entity_start=start, **FULL) for start in starts)
    assert {label.partition(", ")[2] for label in shown} == {"", "entity_start=resolver"}


def test_a_study_with_other_settings_leads_once_it_is_as_complete():
    usual, parsed = "its usual settings", "roles=parse"
    runs = list(study(STAND_INS, "cpu", [0, 1]))
    for seeds, first, second in (([0], usual, parsed), ([0, 1], parsed, usual)):
        found = pages([*runs, *study(STAND_INS, "cpu", seeds, roles="parse")])
        for name, settings in (("embeddings_cpu", first), ("embeddings_cpu_2", second)):
            table = found[name].tables[0]
            assert f"cpu profile, with {settings}." in table.markdown()
            assert table.rows[0]["Events"] == "76.0"  # the lemma rule


def test_models_without_an_encoder_stay_in_a_study_that_sets_its_layers():
    found = pages(study(STAND_INS, "cpu", roles="parse", encoder_layers="mean4"))
    rows = {row["Model"]: row["Seeds"] for row in found["embeddings_cpu"].tables[0].rows}
    assert (rows["Char"], rows["Original (2019)"], rows["lemma"]) == ("3", "3", "1")
    assert "embeddings_cpu_2" not in found


def test_a_replication_stands_beside_the_published_figures():
    char = {"profile": "paper", "encoder": "none", "static": "none", **AS_THE_AUTHORS}
    runs = [run((0.7, 0.6), metrics={"epochs_to_converge": 19}, **char)]
    runs.append(run((0.9, 0.9), epochs=1, **char))
    table, sizes = pages(runs)["embeddings_replication"].tables
    assert [(row["Model"], row["Events"], row["Best epoch"]) for row in table.rows] == [
        ("Parsed joint (chars), paper profile", "70.0", "19"),
        ("Parsed joint (chars), paper profile, epochs=1", "90.0", "-"),
        ("Poumay and Ittoo 2021, characters only", "68.4", "24"),
        ("Parsed joint (no embedding), paper profile", "not run", "not run"),
    ]
    for row in sizes.rows:
        assert row["Published, %"] in ("-", f"{float(row['Share, %']):.1f}")


def test_runs_on_a_few_topics_show_no_score():
    few = run((0.794, 0.661), width="full", topic_limit=2, split_fingerprint="few", **FULL)
    runs = [run((0.7, 0.6), **FULL), few]
    found = (*leaderboard.pages(scored(runs)), *pages(runs).values())
    shown = "".join(table.markdown() for page in found for table in page.tables)
    assert "only 2 of each part" in shown and "79.4" not in shown


@pytest.mark.parametrize("kept", [slice(None), slice(1, 2)], ids=["all", "one run"])
def test_the_report_has_figures_3_to_11(kept, tmp_path):
    few = run((0.1, 0.1), encoder="none", static="none", width="full", topic_limit=2, epochs=1)
    runs = [*list(study(STAND_INS, "cpu", seeds=[0]))[kept], few]
    write_report(report_pages(runs_frame(runs)), tmp_path, exports=False)
    drawn = {path.stem.removeprefix("embeddings_") for path in tmp_path.glob("*/*.png")}
    assert drawn == {f"cpu_figure{n}" for n in range(3, 12)} | {
        f"full_width_figure{n}" for n in (5, 6)
    }
    assert "only 2 topic" in (tmp_path / "ecbplus-own/embeddings_full_width.md").read_text()
    assert "Ittoo 2021) on ECB+ (your runs)" in (tmp_path / "findings.md").read_text()


def test_ones_own_runs_do_not_take_the_rows_of_the_reference_runs():
    runs = [
        run((score, score), reference=is_reference, **params)
        for score, is_reference in ((0.8, True), (0.6, False))
        for params in ({"model": "lemma"}, FULL)
    ]
    rows = embedding_paper.table1(scored(runs)).rows
    shown = {row["Model"]: row["Events"] for row in rows}
    assert shown["lemma"] == shown["Original (2019)"] == "80.0"
    assert [score for name, score in shown.items() if name.endswith(", yours")] == ["60.0"] * 2
