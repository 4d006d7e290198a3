import json
import unicodedata
import warnings
from contextlib import contextmanager
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from coreflab.corpus import (
    Corpus,
    Document,
    Mention,
    chain_numbers,
    load_corpus,
    read_corpus,
    write_corpus,
)
from coreflab.corpus.formats import WRITERS
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import score, score_labels
from coreflab.evaluation.responses.scoring import compare_responses, score_response
from coreflab.evaluation.significance import confidence_interval, paired_test

pytestmark = pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")


@contextmanager
def warns(*fragments):
    """Expect a warning with each fragment, and allow others."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoreflabWarning)
        yield
    said = "\n".join(str(warning.message) for warning in caught)
    assert [fragment for fragment in fragments if fragment not in said] == [], said


@pytest.fixture
def conll(tmp_path):
    """Write documents given as `word/brackets` tokens, with `|` between sentences."""

    def write(name, **documents):
        lines = []
        for id, tokens in documents.items():
            lines.append(f"#begin document ({id}); part 000")
            for token in tokens.split():
                word, _, brackets = token.partition("/")
                lines.append("" if token == "|" else f"{id}\t0\t0\t{word}\t{brackets or '-'}")
            lines.append("#end document")
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write


def document(id, text, chains, kind="entity", **fields):
    """`chains` maps words, at their first occurrence, to chain ids."""
    mentions = tuple(
        Mention(((text.index(words), text.index(words) + len(words)),), kind, chain)
        for words, chain in chains.items()
    )
    return Document(id, text, mentions, **fields)


def corpus(*documents):
    return Corpus("test", documents)


def relabelled(source, chain_of):
    documents = [
        replace(d, mentions=tuple(replace(m, chain=chain_of(d, m)) for m in d.mentions))
        for d in source.documents
    ]
    return corpus(*documents)


def by_string(d, m):
    return f"{d.topic} {d.text[m.start : m.end].lower()}"


def by_topic(d, m):
    return d.topic


def labels(source, kind):
    return chain_numbers(source.mentions(kind))


@pytest.fixture(scope="module")
def sample():
    return load_corpus("sample")


def test_the_36_cases_of_the_reference_scorer(real_data):
    folder = real_data("scorer_cases")
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) == 36

    def chains(path):
        found = {}
        (only,) = read_corpus(path).documents
        starts, ends = zip(*only.tokens, strict=True)
        for m in only.mentions:
            found.setdefault(m.chain, []).append((starts.index(m.start), ends.index(m.end)))
        return found.values()

    for name, expected in cases.items():
        key, response = folder / expected.pop("key"), folder / name
        with warns():
            routes = score_response(key, response), score(chains(key), chains(response))
        for found in routes:
            for metric, values in expected.items():
                assert found.as_dict()[metric] == pytest.approx(values, abs=1e-4), (name, metric)


def test_counts_are_pooled_over_documents_and_non_links_stay_inside_each(conll):
    key = conll("key", one="a/(1) b/(1) c/(1) d/(2)", two="e/(1) f/(1)")
    response = conll("response", two="e/(1) f/(2)", one="a/(1) b/(1) c/(1) d/(2)")
    scores = score_response(key, response).overall
    assert scores.muc.recall == pytest.approx(2 / 3)  # the mean of the documents would be 1/2
    assert scores.blanc.precision == pytest.approx((3 / 3 + 3 / 4) / 2)

    joined = score_response(key, response, chain_scope="corpus").overall
    expected = score(["abcef", "d"], ["abce", "df"])
    assert joined.as_metrics() == pytest.approx(expected.as_metrics())


def test_the_files_that_ecbplus_systems_publish(tmp_path):
    def publish(name, chains):
        rows = "".join(f"ECB+/ecbplus_all\t({chain})\n" for chain in chains)
        text = f"#begin document (ECB+/ecbplus_all); part 000\n{rows}\n#end document\n"
        (tmp_path / name).write_text(text)
        return tmp_path / name

    key, response = np.random.default_rng(0).integers(150, size=(2, 400))
    found = score_response(publish("key.conll", key), publish("response.conll", response))
    assert found.overall.as_metrics() == pytest.approx(score_labels(key, response).as_metrics())
    with pytest.raises(CoreflabError, match=r"has 400 tokens where .* has 399, and one has no w"):
        score_response(tmp_path / "key.conll", publish("short.conll", np.delete(key, 7)))
    with pytest.raises(CoreflabError, match="needs a key of the same layout"):
        score_response(load_corpus("sample"), tmp_path / "response.conll")


def test_ecbplus_against_a_response_on_its_test_split(real_data):
    with warns():
        key = read_corpus(real_data("ecbplus"))
    test = corpus(*(d for d in key.documents if d.split == "test"))
    response = relabelled(test, by_string)
    with warns():
        found = score_response(key, response, split="test")
    for kind in ("event", "entity"):
        expected = score_labels(labels(test, kind), labels(response, kind))
        assert found.by_kind[kind].conll_f1 == pytest.approx(expected.conll_f1, abs=1e-3)


def test_another_format_tokenisation_and_unicode_form_of_the_same_text(conll):
    text = unicodedata.normalize("NFD", "🙂 Zoë's  café-bar shut.\nIt wasn't hers.")
    zoe, cafe = (unicodedata.normalize("NFD", words) for words in ("Zoë", "café-bar"))
    key = corpus(document("d", text, {zoe: "z", cafe: "c", "It": "c", "hers": "z"}))
    response = conll("r", d="🙂 Zoë/(1) 's café/(2 - bar/2) shut . | It/(2) was n't hers/(1) .")
    assert score_response(key, response).overall.conll_f1 == 1


ZOE_LEFT = "-LRB-/(1 Zoë -RRB-/1) left ; she/(1) waved"


@pytest.mark.parametrize(
    "tokens",
    [
        "[/(4 zoe ]/4) left ; SHE/(4) waved",
        "[/(4 Zoë ]/4) left ; she/(4) UNK",
        "_/(4 _ _/4) _ _ _/(4) _",
        "0/(4 1 2/4) 3 4 5/(4) 6",
        "WORD/(4 WORD WORD/4) WORD WORD WORD/(4) WORD",
    ],
)
def test_tokens_match_by_position_if_the_words_agree_or_one_side_has_none(conll, tokens):
    files = conll("one", d=ZOE_LEFT), conll("other", d=tokens)
    for key, response in permutations(files):
        with warns("differs from the key's in 1 document(s), first 'd'", "matched by position"):
            assert score_response(key, response).overall.conll_f1 == 1


@pytest.mark.parametrize(
    ("tokens", "place"),
    [
        ("The/(4 old mill/4) burned and it/(4) fell", 0),
        ("[/(4 Zoë ]/4) left ; he/(4) waved", 23),
        ("[/(4 Zoë ]/4) won ; she/(4) cried", 16),
    ],
)
def test_a_response_about_other_words_gets_no_score(conll, tokens, place):
    key, response = conll("key", d=ZOE_LEFT), conll("response", d=tokens)
    message = rf"Cannot align the document 'd'.*at character {place}\) where"
    with pytest.raises(CoreflabError, match=message):
        score_response(key, response)
    with pytest.raises(CoreflabError, match=message):
        compare_responses(key, key, response)


def test_a_response_that_stops_early_misses_the_rest(conll):
    key, response = conll("key", d="a/(1) b/(1) c/(1)"), conll("response", d="a/(1) b/(1)")
    with warns("more tokens at the end"):
        assert score_response(key, response).overall.muc.recall == 0.5


def test_a_file_with_only_some_sentences_in_another_order(conll):
    whole = conll("whole", d="Ann/(1) left . | Rain fell . | She/(1) ran home/(2) .")
    some = conll("some", d="She/(1) ran home/(2) . | Ann/(1) left .")
    for pair in ((whole, some), (some, whole)):
        with warns("only some of the sentences"):
            assert score_response(*pair).overall.conll_f1 == 1


def test_texts_that_cannot_be_aligned_are_refused_with_the_place(conll):
    key = conll("key", d="Ann/(1) left early ; she/(1) waved")
    response = conll("response", d="Ann/(1) left ; she/(1) waved")
    with pytest.raises(CoreflabError, match=r"document 'd'.*left early.*character 9.*left ; she"):
        score_response(key, response)


def test_documents_are_paired_by_text_when_their_ids_differ(conll):
    key = conll("key", a="Ann/(1) she/(1)", b="Bo/(1) he/(1) it/(2)")
    response = conll("response", x="Bo/(1) he/(1) it/(2)", y="Ann/(1) she/(1)")
    assert score_response(key, response).overall.conll_f1 == 1


def test_a_missing_document_costs_recall_and_an_extra_one_is_left_out(conll):
    key = conll("key", a="Ann/(1) she/(1)", b="Bo/(1) he/(1)")
    response = conll("response", a="Ann/(1) she/(1)", c="Cy/(1) it/(1)")
    with warns("lacks 1 of the key's 2 documents, first 'b'", "1 document(s) that the key lacks"):
        muc = score_response(key, response).overall.muc
    assert (muc.recall, muc.precision) == (0.5, 1)


def test_differing_and_repeated_mentions_are_counted(conll):
    key = conll("key", d="a/(1) b/(1) c/(1) d e")
    response = conll("response", d="a/(1)|(2) b/(1) c d/(2) e/(2)")
    with warns(
        "1 repeated mention(s), first 'a' in the document 'd'",
        "lacks 1 of the key's 3 mentions, and has 2",
    ):
        found = score_response(key, response).overall
        assert found == score(["abc"], ["ab", "de"])


def test_empty_files_score_zero(conll, tmp_path):
    (empty := tmp_path / "empty.jsonl").touch()
    full = conll("full", d="a/(1) b/(1)")
    with warns("lacks 2 of the key's 2 mentions"):
        assert score_response(full, empty).overall.conll_f1 == 0
    for response in (full, empty):
        with warns("has no labelled event or entity mention"):
            assert compare_responses(empty, response, response).test.p_value == 1


def test_a_gap_matters_unless_one_format_cannot_hold_it(conll):
    text = "They called it off ; the end came"
    end = Mention(((25, 28),), "event", "1")
    key = corpus(Document("d", text, (Mention(((5, 11), (15, 18)), "event", "1"), end)))
    whole = corpus(Document("d", text, (Mention(((5, 18),), "event", "1"), end)))
    with warns("lacks 1 of the key's 2"):
        assert score_response(key, whole).overall.muc.f1 == 0
    with warns("1 discontinuous mention(s)"):
        response = conll("r", d="They called/(1 it off/1) ; the end/(1) came")
        assert score_response(key, response).overall.muc.f1 == 1


def test_what_the_key_does_not_judge_is_left_out():
    text = "Ann met Bo and she left. Cy stayed."
    key = document("d", text, {"Ann": "a", "Bo": None, "she": "a"}, annotated=((0, 24),))
    response = document("d", text, {"Ann": "a", "Bo": "a", "she": "a", "Cy": "a"})
    with warns("1 mention(s) without a chain, which", "1 mention(s) outside the key's annotated"):
        assert score_response(corpus(key), corpus(response)).overall.conll_f1 == 1


def test_a_responses_unlabelled_mentions_stand_alone():
    key = corpus(document("d", "a b c", {"a": "1", "b": "1", "c": "2"}))
    with warns("3 mention(s) without a chain; each stands alone"):
        assert score_response(key, relabelled(key, lambda d, m: None)).overall == score(
            ["ab", "c"], "abc"
        )


@pytest.mark.parametrize("singletons", [True, False])
def test_events_and_entities_are_scored_together_and_apart(sample, singletons):
    response = relabelled(sample, by_topic)  # one id for both kinds, which still never corefer
    found = score_response(sample, response, singletons=singletons)
    for kind, scores in {None: found.overall, **found.by_kind}.items():
        expected = score_labels(labels(sample, kind), labels(response, kind), singletons=singletons)
        alone = score_response(sample, response, kind=kind, singletons=singletons).overall
        assert scores.as_metrics() == pytest.approx(expected.as_metrics())
        assert alone.as_metrics() == pytest.approx(expected.as_metrics())
    assert list(found.as_dict())[-2:] == ["event", "entity"]


def test_a_response_without_kinds_against_a_key_with_both(conll):
    events = document("d", "Ann fell ; the fall hurt her", {"fell": "1", "fall": "1"}, "event")
    entities = document("d", events.text, {"Ann": "1", "her": "1"})
    key = corpus(replace(events, mentions=events.mentions + entities.mentions))
    only_events = conll("events", d="Ann fell/(1) ; the fall/(1) hurt her")
    everything = conll("all", d="Ann/(2) fell/(1) ; the fall/(1) hurt her/(2)")
    assert score_response(key, everything).overall.conll_f1 == 1
    assert score_response(key, only_events, kind="event").overall.conll_f1 == 1
    with warns("use --kind event or --kind entity"):
        assert score_response(key, only_events).overall.muc.recall == 0.5


def test_an_event_and_an_entity_on_the_same_words_are_two_mentions():
    mentions = [
        Mention((span,), kind, "1") for span in ((0, 1), (2, 3)) for kind in ("event", "entity")
    ]
    key = corpus(Document("d", "a b", tuple(mentions)))
    half = corpus(Document("d", "a b", tuple(mentions[::2])))
    assert score_response(key, key).overall.conll_f1 == 1
    with warns("lacks 2 of the key's 4"):
        assert score_response(key, half).overall.muc.recall == 0.5


def test_a_chain_scope_that_looks_wrong_is_pointed_out(conll):
    key = corpus(document("a", "Ann", {"Ann": "1"}), document("b", "she", {"she": "1"}))
    response = conll("response", a="Ann/(1)", b="she/(1)")
    with warns("use --chain-scope corpus"):
        assert score_response(key, response).overall.muc.f1 == 0
    assert score_response(key, response, chain_scope="corpus").overall.muc.f1 == 1


def test_a_split_of_the_key(sample):
    response = relabelled(sample, lambda d, m: m.chain if d.split == "test" else "wrong")
    assert score_response(sample, response, split="test").overall.conll_f1 == 1
    with pytest.raises(CoreflabError, match=r"no split 'tset'\. Choose from dev, test, train"):
        score_response(sample, response, split="tset")


@pytest.mark.parametrize("unit", [None, "chains"])
def test_comparing_corpora_agrees_with_comparing_their_labels(sample, unit):
    responses = relabelled(sample, by_string), relabelled(sample, by_topic)
    found = compare_responses(sample, *responses, kind="event", unit=unit)
    key, first, second = (labels(side, "event") for side in (sample, *responses))
    topics = None if unit else [item.document.topic for item in sample.mentions("event")]
    expected = paired_test(key, first, second, units=topics)
    assert (found.test.unit, found.test.units) == (unit or "topics", expected.units)
    assert found.test.difference == pytest.approx(found.first.conll_f1 - found.second.conll_f1)
    assert found.test.difference == pytest.approx(expected.difference)
    assert found.test.p_value == pytest.approx(expected.p_value, abs=0.02)
    interval = confidence_interval(key, first, units=topics)
    assert found.first_interval == pytest.approx(interval, abs=0.01)


@pytest.mark.parametrize("unit", ["topics", "chains"])
def test_comparing_responses_that_found_different_mentions(sample, unit):
    def without(source, step):
        return corpus(
            *(
                replace(d, mentions=d.mentions[:step] + d.mentions[step + 2 :])
                for d in source.documents
            )
        )

    key, first, second = (without(sample, step) for step in (0, 1, 5))
    with warns("first response test lacks 50", "second response test lacks 100"):
        found = compare_responses(key, first, second, unit=unit)
        alone = [score_response(key, response).overall.conll_f1 for response in (first, second)]
    assert found.test.difference == pytest.approx(alone[0] - alone[1])
    assert found.second_interval.low < alone[1] < found.second_interval.high


def test_too_few_topics_mean_chains_unless_topics_are_asked_for(sample):
    sides = sample, sample, relabelled(sample, by_string)
    assert compare_responses(*sides, split="test").test.unit == "chains"
    with warns("With 2 topics no difference can reach"):
        assert compare_responses(*sides, split="test", unit="topics").test.units == 2
    bare = corpus(*(replace(d, topic=None) for d in sample.documents))
    with pytest.raises(CoreflabError, match="must give a topic for every document"):
        compare_responses(bare, bare, bare, unit="topics")


@pytest.fixture(scope="module")
def files(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("responses")
    write_corpus(sample, folder / "key.jsonl")
    write_corpus(relabelled(sample, by_string), folder / "string.jsonl")
    return folder / "key.jsonl", folder / "string.jsonl"


def test_the_score_command(cli, files):
    expected = score_response(*files, kind="event", singletons=False)
    done = cli("score", *files, "--json", "--kind", "event", "--no-singletons")
    assert (json.loads(done.stdout), done.stderr) == (expected.as_dict() | {"warnings": []}, "")
    table = cli("score", *files).stdout
    assert all(title in table for title in ("Events", "Entities", "Both together"))
    assert table.split()[-1] == f"{100 * score_response(*files).overall.conll_f1:.2f}"


def test_the_compare_command(cli, files):
    key, response = files
    found = json.loads(cli("compare", key, key, response, "--json", "--seed", 3).stdout)
    assert found == compare_responses(key, key, response, seed=3).as_dict() | {"warnings": []}
    assert found["first"]["interval"] == pytest.approx({"low": 1, "high": 1})
    assert (found["unit"], found["units"], found["p_value"] < 0.01) == ("topics", 10, True)
    assert "groups of chains" in cli("compare", key, key, response, "--unit", "chains").stdout


def test_warnings_and_errors_go_to_stderr(cli, conll):
    key, response = conll("key", d="a/(1) b/(1)"), conll("response", d="a/(1) b")
    done = cli("score", key, response, "--json")
    assert (done.returncode, json.loads(done.stdout)["muc"]["f1"]) == (0, 0)
    assert done.stderr.startswith(f"Warning: The response {response} lacks 1 of the key's 2")
    for finished in (done, cli("compare", key, key, response, "--json")):
        noted = [f"Warning: {text}" for text in json.loads(finished.stdout)["warnings"]]
        assert noted and noted == finished.stderr.splitlines()
    done = cli("score", key, conll("other", d="x y z"))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: Cannot align") and "Traceback" not in done.stderr


@pytest.mark.parametrize("format", WRITERS)
def test_a_corpus_scores_1_against_itself_in_any_written_format(format, sample, tmp_path):
    with warns():
        write_corpus(sample, path := tmp_path / "written", format=format)
        for pair in ((sample, path), (path, sample)):
            assert set(score_response(*pair).overall.as_metrics().values()) == {1}


@pytest.mark.parametrize("name", ["crane", "homeopathic"])
def test_the_three_gum_formats_score_1_against_one_another(name, real_data):
    paths = list((real_data("formats") / "gum").glob(f"*{name}*"))
    assert len(paths) == 3
    for pair in permutations(paths, 2):
        assert score_response(*pair).overall.conll_f1 == 1


@pytest.mark.parametrize(
    "name", ["gvc_dev", "wec_eng_dev", "meantime_nl", "formats/senticoref", "formats/jsonlines"]
)
def test_each_readers_corpus_scores_1_against_its_conversions(name, real_data, tmp_path):
    with warns():
        key = corpus(*read_corpus(real_data(name)).documents[:10])
        for format in WRITERS:
            write_corpus(key, tmp_path / format, format=format)
            assert score_response(key, tmp_path / format).overall.conll_f1 == 1, format


def test_published_files_are_matched_by_row_whatever_their_name_column(tmp_path):
    def publish(name, row, chains):
        rows = "".join(row.format(n=n, chain=chain) for n, chain in enumerate(chains))
        (tmp_path / name).write_text(f"#begin document ({name}); part 000\n{rows}#end document")
        return tmp_path / name

    key, response = [1, 1, 2, 3, 2, 1], [7, 7, 7, 8, 9, 9]
    path = publish("key", "ECB+/ecbplus_all\t({chain})\n", key)
    expected = score_labels(key, response).as_metrics()
    for row in ("ECB+/ecbplus_all ({chain})\n\n", "ECB+\t({chain})\n", "m{n}\t({chain})\n"):
        with warns():
            found = score_response(path, publish("response", row, response))
        assert found.overall.as_metrics() == pytest.approx(expected), row


def test_a_response_may_miss_or_add_empty_nodes(tmp_path):
    def conllu(name, zeros):
        rows = []
        for number, word in [(0.1, "_"), (0.2, "_"), (1, "Ana"), (1.1, "_"), (2, "sale")]:
            misc = "Entity=(e1-person-1)" if number in (1, *zeros) else "_"
            rows.append("\t".join([str(number), word, *"_" * 7, misc]) + "\n")
        (tmp_path / name).write_text("".join(rows))
        return tmp_path / name

    key = conllu("key", [0.1, 0.2])
    assert score_response(key, key).overall.conll_f1 == 1
    for zeros, chain in [([], "A"), ([0.1], "Aa"), ([0.1, 1.1], "Aac")]:
        with warns("of the key's 3 mentions"):
            found = score_response(key, conllu("response", zeros)).overall
            assert found.as_metrics() == pytest.approx(score(["Aab"], [chain]).as_metrics())


def test_documents_are_paired_by_a_similar_id_when_words_differ_too(conll):
    key = conll("key", d="Ann/(1) she/(1) /.", d_001="Bo/(1) he/(1) -LRB-", e="Cy/(1) ' it/(1)")
    key.write_text(key.read_text().replace("\t\t.", "\t/.\t-"))
    others = {"d_1": "Bo/(1) he/(1) [", "d_0": "Ann/(1) she/(1) .", "e.xml": "Cy/(1) ` it/(1)"}
    with warns("differs from the key's in 3 document(s)"):
        assert score_response(key, conll("response", **others)).overall.conll_f1 == 1


def test_labels_may_mix_numbers_and_names():
    mixed = np.array([1, "a", 1, "b"], dtype=object)
    assert score_labels(mixed, [0, 1, 0, 2]).conll_f1 == 1


def test_an_empty_block_scores_zero(conll):
    with warns("lacks 2 of the key's 2 mentions"):
        found = score_response(conll("key", d="a/(1) b/(1)"), conll("response", d=""))
    assert found.overall.conll_f1 == 0


def test_a_missing_label_among_names_is_refused():
    with pytest.raises(CoreflabError, match="label is missing"):
        score_labels(["a", "a", float("nan"), float("nan")], [0, 0, 1, 1])


def test_a_responses_score_does_not_depend_on_its_rival(conll):
    events = {"storm": "1", "it": "1", "hit": "2"}
    key = corpus(*(document(id, "storm hit it", events, "event") for id in "ab"))
    key = relabelled(key, lambda d, m: d.id + m.chain)
    both = [
        replace(d, mentions=(*d.mentions, Mention(((0, 5),), "entity", d.id)))
        for d in key.documents
    ]
    responses = [
        conll("plain.conll", a="storm/(1) hit/(2) it/(1)", b="storm/(1) hit/(2) it/(1)"),
        corpus(*both),
        relabelled(key, lambda d, m: d.id),
    ]
    with warns():
        for first, second in permutations(responses, 2):
            compared = compare_responses(key, first, second)
            assert compared.first == score_response(key, first).overall
            assert compared.second == score_response(key, second).overall


def test_one_file_of_gold_and_predictions_is_both_key_and_response(tmp_path):
    record = {"sentences": [list("abc")], "clusters": [[[0, 0], [1, 1], [2, 2]]]}
    record["predicted_clusters"] = [[[0, 0], [1, 1]], [[2, 2]]]
    (path := tmp_path / "both.jsonlines").write_text(json.dumps(record))
    with warns("read from their gold"):
        assert score_response(path, path).overall == score(["abc"], ["ab", "c"])


def headed(*chains):
    """Chains of mentions like `"a B c"`, whose head is in capitals, in the text `a b c d e f`."""
    text, mentions = "a b c d e f", []
    for number, chain in enumerate(chains):
        for words in chain:
            start = text.index(words.lower())
            heads = [
                (start + n, start + n + 1) for n, letter in enumerate(words) if letter.isupper()
            ]
            span = (start, start + len(words))
            mentions.append(Mention((span,), chain=str(number), head=heads[0] if heads else None))
    return corpus(Document("d", text, tuple(mentions)))


@pytest.mark.parametrize(
    ("key", "response", "as_if"),
    [
        ([["a B", "f"]], [["b", "e F"]], (["xy"], ["xy"])),
        ([["a B", "f"]], [["A b", "f"]], (["xy"], ["zy"])),  # the same words, another head
        ([["a B", "f"]], [["a b", "f"]], (["xy"], ["xy"])),  # no head, but the same words
        ([["a B", "f"]], [["b c", "f"]], (["xy"], ["zy"])),
        ([["a B", "f"]], [["b", "e"], ["a B c", "f"]], (["xy"], ["zw", "xy"])),  # covers more
        ([["b", "e"], ["a B c", "f"]], [["b", "e"], ["B c", "f"]], (["xy", "zw"], ["xy", "zw"])),
    ],
)
def test_mentions_match_by_head(key, response, as_if):
    with warns():
        found = score_response(headed(*key), headed(*response), match="head")
        assert found.overall == score(*as_if)


def test_a_singleton_that_is_not_scored_takes_no_head():
    key, response = headed(["a B", "f"]), headed(["b", "f"], ["a B"])
    assert score_response(key, response, match="head", singletons=False).overall.conll_f1 == 1


def test_mentions_without_a_head_are_counted():
    with warns("gives no head for 1 mention(s)"):
        score_response(headed(["a B", "f"]), headed(["a b", "f"]), match="head")
