"""Each kind of fault that the cases show, in other forms than theirs."""

import json
import shutil
from pathlib import Path

import pytest

from coreflab.corpus import Corpus, Document, Mention, corpus_counts, read_corpus, write_corpus
from coreflab.corpus.files import inspect_corpus
from coreflab.corpus.io.relations import names_coreference, names_event, names_other_relation
from coreflab.corpus.tokens import tokenise
from coreflab.errors import CoreflabError, CoreflabWarning

pytestmark = pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")

CASES = Path(__file__).parent / "cases"


def case(name):
    return (CASES / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "label",
    ["coref", "Co-reference", "eventcoref", "IDENT", "Identity", "sameAs", "same", "anaphoric"],
)
def test_labels_of_coreference(label):
    assert names_coreference(label) and not names_other_relation(label)


@pytest.mark.parametrize(
    "label",
    ["president_of", "AccidentAt", "identifies", "same_sentence", "NotCoref", "non-identical"],
)
def test_labels_that_only_look_like_coreference(label):
    assert not names_coreference(label)


def test_prevention_is_no_event():
    assert names_event("SubEventLink") and not names_event("Prevention")


def test_a_document_without_the_coreference_layer_is_not_joined_by_another(save, tmp_path, chains):
    both = case("webanno-layer-substring.tsv")
    rows = [line.split("\t") for line in both.splitlines() if "custom.Coreference" not in line]
    save("a.tsv", both)
    save("b.tsv", "\n".join("\t".join(cells[:4] + cells[5:]) for cells in rows))
    assert sorted(map(len, chains(read_corpus(tmp_path)))) == [1, 1, 1, 1, 2, 2]


def test_an_unknown_relation_without_a_label_is_read_with_a_warning(save):
    text = case("webanno-event-relation.tsv").replace("EventCoreference", "Verweis")
    with pytest.warns(CoreflabWarning, match="'Verweis' without a label"):
        assert corpus_counts(read_corpus(save("a.tsv", text)))["entity"]["chains"] == 2


def blocks(*ids):
    return "".join(
        f"#begin document (d{n})\nd{n} 0 0 w{n} ({id})\n#end document\n" for n, id in enumerate(ids)
    )


@pytest.mark.parametrize("id", ["3", "a", "e12", "person-3", "3-person", "coref_set_3"])
def test_a_running_id_holds_inside_its_block(id, read, chains):
    assert chains(read("c.conll", blocks(id, id))) == [["w0"], ["w1"]]


def test_a_name_holds_across_blocks_unless_overridden(read, save, chains):
    text = blocks("Orvane", "Orvane", "7", "7")
    with pytest.warns(CoreflabWarning, match="name recurs"):
        assert chains(read_corpus(save("c.conll", text))) == [["w0", "w1"], ["w2"], ["w3"]]
    assert len(chains(read("c.conll", text, chain_scope="document"))) == 4


def test_syntax_and_names_are_never_taken_for_chains(read):
    rows = "d 0 0 Ann NNP (TOP(S* (PERSON) -\nd 0 1 left VBD *)) * -\n"
    assert read("c.conll", f"#begin document (d)\n{rows}#end document").mentions() == []


def test_chains_before_an_added_column(read, refusal, chains):
    rows = "0 Ann (1) {}\n1 said - {}\n2 she (1) {}\n"
    assert chains(read("c.txt", rows.format(0.9, 0.1, 0.8))) == [["Ann", "she"]]
    assert "columns 3 and 4" in refusal("c.conll", rows.format("(2) _", "- _", "(3) _"))


def test_a_space_after_the_bar_between_other_spaces(read, chains):
    assert chains(read("c.conll", "0 Her (2| (1)\n1 fan 2)")) == [["Her"], ["Her fan"]]


def test_a_block_of_many_documents_keeps_their_sentences():
    documents = read_corpus(CASES / "conll-many-documents.conll").documents
    assert [d.id for d in documents] == ["7_1ecb.xml", "7_2ecb.xml", "7_1ecbplus.xml"]
    assert documents[0].text == "The dyke burst .\nRoads closed ."


def test_gold_never_stands_in_for_missing_predictions(save, chains):
    record = {"sentences": [["a", "b"]], "clusters": [[[0, 0]]]}
    lines = [json.dumps(record), json.dumps(record | {"predicted_clusters": [[[1, 1]]]})]
    with pytest.warns(CoreflabWarning, match='without "predicted_clusters": 1'):
        assert chains(read_corpus(save("c.jsonl", "\n".join(lines)), predicted=True)) == [["b"]]


def test_convert_writes_the_predictions_unless_told_otherwise(cli, tmp_path, chains):
    source = CASES / "jsonlines-predicted" / "response.jsonlines"
    for options, first in [
        ([], ["It", "a vet", "her"]),
        (["--gold", "--force"], ["The ferry", "its", "It"]),
    ]:
        cli("convert", source, tmp_path / "out.jsonl", *options)
        assert chains(read_corpus(tmp_path / "out.jsonl"))[0] == first


def test_clusters_are_found_behind_a_long_text(read, chains):
    record = {"id": "d", "text": "Ann " * 30_000, "clusters": [[[0, 3], [4, 7]]]}
    assert chains(read("c.jsonl", json.dumps(record))) == [["Ann", "Ann"]]


def test_the_parts_of_a_wl_coref_document_are_named_as_in_conll(read):
    record = json.loads(case("wl-coref.jsonlines"))
    corpus = read("c.jsonl", "\n".join(json.dumps(record | {"part_id": n}) for n in (0, 1)))
    assert [d.id for d in corpus.documents] == ["nw_ferry", "nw_ferry_001"]


def test_offsets_that_miss_the_stated_words_are_pointed_out(save):
    with pytest.warns(CoreflabWarning, match="clusters_strings"):
        read_corpus(save("c.jsonl", case("fastcoref.jsonlines").replace("[0, 9]", "[4, 9]")))


def test_a_preco_mention_stays_inside_its_sentence(refusal):
    text = case("preco.jsonl").replace("[0, 3, 4]", "[0, 3, 7]")
    assert "outside sentence 0, which has 6" in refusal("c.jsonl", text)


@pytest.mark.parametrize(
    ("text", "offset"),
    [("Ann\nx she", 6), ("Ann\r\nx she", 7), ("Ann\r\nx she", 6), ("Ann\n😀 she", 7)],
)
def test_brat_offsets_however_line_ends_and_emoji_were_counted(text, offset, save, read, chains):
    save("a.txt", text)
    lines = f"T1\tP 0 3\tAnn\nT2\tP {offset} {offset + 3}\tshe\n*\tEquiv T1 T2\n"
    assert chains(read("a.ann", lines)) == [["Ann", "she"]]


def test_brat_events_gaps_and_identifiers(save, tmp_path, chains):
    save("annotation.conf", "[entities]")
    save("a.txt", "Ann shut it down, a closure.")
    lines = ["T1\tP 0 3\tAnn", "T2\tEnd 4 8;12 16\tshut down", "T3\tEnd 20 27\tclosure"]
    lines += ["E1\tEnd:T2 Agent:T1", "E2\tEnd:T3", "R1\tCoref Arg1:E2 Arg2:E1", "A1\tPast E1"]
    save("a.ann", "\n".join([*lines, "N1\tReference T1 KB:7\tAnn"]))
    save("b.txt", "Annie")
    save("b.ann", "T1\tP 0 5\tAnnie\nN1\tReference T1 KB:7\tAnn")
    corpus = read_corpus(tmp_path)
    assert chains(corpus) == [["Ann", "Annie"], ["shut down", "closure"]]
    assert [item.text for item in corpus.mentions("event")] == ["shut down", "closure"]


@pytest.mark.parametrize("folder", ["brat", "litbank"])
def test_annotations_need_their_text_as_it_was(folder, save, refusal):
    annotations = case(f"{folder}/ferry.ann")
    assert "the .txt file of the same name" in refusal("a.ann", annotations)
    save("a.txt", "Today " + case(f"{folder}/ferry.txt"))
    assert "not 'The ferry'" in refusal("a.ann", annotations)


def test_spans_that_nothing_joins_are_pointed_out(save):
    record = {"id": 1, "text": "Ann saw Bo", "label": [[0, 3, "PER"], [8, 10, "PER"]]}
    with pytest.warns(CoreflabWarning, match="read as singletons"):
        assert len(read_corpus(save("c.jsonl", json.dumps(record))).mentions()) == 2


def test_barhoms_folder_of_all_splits(save, tmp_path):
    mentions, table = (
        case("barhom/ECB_Test_Event_gold_mentions.json"),
        case("barhom/ECB_Test_corpus.txt"),
    )
    for split, topic in [("Test", "37_"), ("Dev", "2_")]:
        own = mentions.replace("7_", topic).replace("ACT1", f"ACT{topic}")
        save(f"ECB_{split}_Event_gold_mentions.json", own)
        save(f"ECB_{split}_corpus.txt", table.replace("7_", topic))
    shutil.copy(tmp_path / "ECB_Dev_Event_gold_mentions.json", tmp_path / "ECB_All_Event.json")
    with pytest.warns(CoreflabWarning, match="in favour of each split"):
        corpus = read_corpus(tmp_path)
    assert {(d.topic, d.split) for d in corpus.documents} == {("2ecb", "dev"), ("37ecb", "test")}
    assert len(corpus.mentions()) == 10
    one = read_corpus(tmp_path / "ECB_Dev_Event_gold_mentions.json")
    assert [d.id for d in one.documents] == ["2_1ecb", "2_2ecb"]


def test_cattans_flag_says_which_sentences_are_annotated(save, read):
    save("test.json", case("cattan/test.json").replace('"Rain", true', '"Rain", false'))
    first, second = read("test_events.json", case("cattan/test_events.json")).documents
    assert first.annotated is None
    assert [second.text[slice(*span)][:10] for span in second.annotated] == ["The breach"]


@pytest.mark.parametrize("name", ["barhom/ECB_Test_corpus.txt", "cattan/test.json"])
def test_a_table_of_tokens_alone_is_refused_by_name(name):
    with pytest.raises(CoreflabError, match="Barhom and of Cattan"):
        read_corpus(CASES / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.jsonl", '{"content": "Ann left", "marks": [[0, 3]]}'),
        ("c.jsonl", '{"text": "Ann left", "marks": [{"start": 0, "end": 3}]}'),
        ("c.csv", "text,pronoun,A-coref\nAnn left,she,TRUE"),
    ],
)
def test_unknown_annotation_is_not_read_as_a_news_dump(name, content, refusal):
    assert "is missing" in refusal(name, content)


def test_a_value_is_not_taken_for_the_name_of_the_text_column(read, refusal):
    rows = 'type,{}\nArticle,"Rain, wind, hail."\nArticle,Sun.'
    corpus = read("c.csv", rows.format("body"))
    assert [d.text for d in corpus.documents] == ["Rain, wind, hail.", "Sun."]
    assert "--text-column" in refusal("c.csv", "type,copy\nArticle,Rain.\nArticle,Sun.")


def test_a_table_of_metadata_does_not_take_the_place_of_articles(save, tmp_path):
    save("a.txt", "News.")
    save("index.csv", "file,text\na.txt,News")
    with pytest.warns(CoreflabWarning, match="not text"):
        assert inspect_corpus(tmp_path).format == "text"


@pytest.mark.parametrize("symbol", ["=", "😀"])
def test_a_long_run_of_symbols_is_one_token(symbol):
    document = tokenise(Document("d", f"Title{symbol * 50_000} Ann left."))
    assert [end - start for start, end in document.tokens] == [5, 50_000, 3, 4, 1]


def test_a_table_of_text_without_full_stops_grows_with_the_text_alone(tmp_path):
    mentions = tuple(Mention(((5 * n, 5 * n + 4),), chain=str(n)) for n in range(2_000))
    corpus = Corpus("c", (Document("d", "word " * 2_000, mentions),))
    with pytest.warns(CoreflabWarning, match="written in pieces"):
        write_corpus(corpus, tmp_path / "c.csv")
    assert (tmp_path / "c.csv").stat().st_size < 400 * len(mentions)
    assert read_corpus(tmp_path / "c.csv").documents[0].mentions == mentions
