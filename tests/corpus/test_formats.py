"""Each reader, on the examples of the formats page and on what is particular to its format."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from coreflab.corpus import corpus_counts, read_corpus
from coreflab.corpus.files import inspect_corpus
from coreflab.corpus.formats import FORMATS
from coreflab.errors import CoreflabWarning

EXAMPLES = {
    "storm.jsonl": "native",
    "storm.csv": "table",
    "storm.conll": "conll",
    "storm.conllu": "corefud",
    "storm.tsv": "webanno",
    "storm.ann": "brat",
    "storm_doccano.jsonl": "doccano",
    "storm.xml": "cat",
    "event_mentions.json": "mention-json",
    "storm.jsonlines": "jsonlines",
    "news.csv": "articles",
    "storm.txt": "text",
}
# brat needs a second file, and articles are known by their extension too.
BY_CONTENT = [name for name in EXAMPLES if name not in ("storm.ann", "news.csv")]
WITH_CHAIN_IDS = [name for name in BY_CONTENT if EXAMPLES[name] not in ("doccano", "text")]
SAVED_AS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}


def conllu(*rows):
    """CoNLL-U from comments, and from rows of number, word and last column."""
    lines = []
    for row in rows:
        cells = row.split()
        is_word = row and not row.startswith("#")
        lines.append("\t".join([*cells[:2], *"_" * 7, (*cells, "_")[2]]) if is_word else row)
    return "\n".join(lines) + "\n"


def test_the_page_has_an_example_of_every_format(examples):
    assert examples.keys() == EXAMPLES.keys()
    assert set(EXAMPLES.values()) == FORMATS.keys()


def test_the_pages_python_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert capsys.readouterr().out.strip() == str(corpus_counts(names["corpus"])["event"])


@pytest.mark.parametrize("name", BY_CONTENT)
def test_an_example_is_detected_from_its_content(name, examples, save, chains):
    found = inspect_corpus(save("misnamed.txt", examples[name]))
    assert found.format == EXAMPLES[name]
    assert "".join(found.corpus.documents[0].text.split()) == "Astormhit.Itpassed."
    assert chains(found.corpus) == ([] if name == "storm.txt" else [["A storm", "It"]])


def test_the_example_of_brat(examples, save, read, chains):
    save("storm.txt", examples["storm.txt"])
    assert chains(read("storm.ann", examples["storm.ann"])) == [["A storm", "It"]]


@pytest.mark.parametrize("name", [*BY_CONTENT, "news.csv"])
def test_how_a_file_was_saved_changes_nothing(name, examples, read, save, tmp_path):
    text = examples[name].replace("storm", "störm")
    clean = read(name, text)
    for how, encode in SAVED_AS.items():
        assert read(name, encode(text)) == clean, how
    with pytest.warns(CoreflabWarning, match="Windows-1252"):
        assert read_corpus(save(name, text.encode("cp1252"))) == clean
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
        archive.writestr(f"corpus/{name}", text)
        archive.writestr("corpus/README.txt", "About the corpus.")
        archive.writestr(f"__MACOSX/corpus/._{name}", b"\0\5")
    assert read_corpus(tmp_path / "corpus.zip").documents == clean.documents


@pytest.mark.parametrize(
    ("name", "scope"),
    [(name, FORMATS[EXAMPLES[name]].chain_scope) for name in WITH_CHAIN_IDS],
)
@pytest.mark.filterwarnings("ignore:Entity ids that recur")
def test_chain_scope_follows_the_format_unless_overridden(name, scope, examples, save, tmp_path):
    save(f"a_{name}", examples[name])
    save(f"b_{name}", examples[name].replace("d1", "d2"))

    def sizes(**options):
        found = [item.mention.chain for item in read_corpus(tmp_path, **options).mentions()]
        return [found.count(chain) for chain in set(found)]

    assert sizes(chain_scope="corpus") == [4]
    assert sizes(chain_scope="document") == [2, 2]
    assert sizes() == sizes(chain_scope=scope)


def test_local_chains_of_two_documents_never_collide(read):
    lines = [
        json.dumps({"id": name, "text": "x", "mentions": [{"start": 0, "end": 1, "chain": chain}]})
        for name, chain in [("a", "b#c"), ("a#b", "c")]
    ]
    corpus = read("c.jsonl", "\n".join(lines), chain_scope="document")
    assert corpus_counts(corpus)["entity"]["chains"] == 2


def test_kind_is_only_for_mentions_without_one(read):
    mentions = [{"start": 0, "end": 1, "kind": "Entity"}, {"start": 2, "end": 3}]
    text = json.dumps([{"id": 1, "text": "a b", "mentions": mentions}], indent=2)
    assert [m.mention.kind for m in read("c.json", text).mentions()] == ["entity", "entity"]
    corpus = read("c.json", text, kind="event")
    assert [m.mention.kind for m in corpus.mentions()] == ["entity", "event"]
    assert corpus_counts(corpus)["unlabelled_mentions"] == 2


def test_json_ids_are_exact(read):
    ids = ["12", "12.0", '"12"', "299914656599998999657676.0", "299914656599998999657677.0", "NaN"]
    mentions = ", ".join(f'{{"start": 0, "end": 1, "chain": {chain}}}' for chain in ids)
    corpus = read("c.jsonl", f'{{"id": "d", "text": "a", "mentions": [{mentions}]}}')
    expected = ["12", "12", "12", "299914656599998999657676", "299914656599998999657677", None]
    assert [item.mention.chain for item in corpus.mentions()] == expected


def test_a_misspelt_key_and_utf16_offsets_are_pointed_out(save):
    record = {"id": "d", "text": "😀 storm hit", "topc": "t", "mentions": [{"start": 3, "end": 8}]}
    with pytest.warns(CoreflabWarning) as caught:
        read_corpus(save("c.jsonl", json.dumps(record)))
    assert "did you mean 'topic'" in str(caught[1].message)
    assert "UTF-16" in str(caught[0].message)


@pytest.mark.parametrize(
    "row",
    [
        "{word}\t{chain}",
        "{n} {word} {chain}",
        "d\t0\t{n}\t{word}\t{chain}\t",
        "d  0  {n}  {word}  NN  *  -  -  -  speaker  (ARG0*)  {chain}",
        "36\t1\td\t0\t{n}\t{word}\tTrue\t{chain}",
    ],
)
@pytest.mark.parametrize("frame", ["# begin document d\n{}\n# end document", "{}\n"])
def test_conll_in_any_number_of_columns(row, frame, read, chains):
    cells = [("Her", "(b-2|(a)"), ("#1", "_"), ("fan", "b-2)"), ("1999", "-"), ("she", "(a)")]
    rows = [row.format(n=n, word=word, chain=chain) for n, (word, chain) in enumerate(cells)]
    assert chains(read("d.conll", frame.format("\n".join(rows)))) == [
        ["Her", "she"],
        ["Her #1 fan"],
    ]


def test_a_published_response_keeps_every_line(read):
    rows = "".join(f"ECB+/all\t({chain})\n" for chain in (1, 2, 1))
    corpus = read("response", f"#begin document (ECB+/all); part 000\n{rows}#end document\n")
    (document,) = corpus.documents
    assert [m.spans[0] for m in document.mentions] == list(document.tokens)
    assert corpus_counts(corpus)["entity"] == {"mentions": 3, "chains": 2, "singletons": 1}


def test_conll_parts_are_documents(read):
    block = "#begin document (d); part {}\nx (1)\n#end document\n"
    corpus = read("c.conll", block.format("000") + block.format("001"))
    assert [d.id for d in corpus.documents] == ["d", "d_001"]


def test_corefud_multiword_tokens_empty_nodes_and_parts(read, chains):
    corpus = read(
        "c.conllu",
        conllu(
            "# global.Entity = etype-eid-head",
            "0.1 _ Entity=(person-e1-1)",
            "1 Sale",
            "2-3 del",
            "2 de",
            "3 el Entity=(place-e2[1/2]-3",
            "3.1 _",
            "4 bar Entity=e2[1/2])",
            "5 hoy",
            "6 nuevo Entity=(place-e2[2/2]-3)",
            "",
            "1-2 Ann's SpaceAfter=No",
            "1 Ann Entity=(person-e1-1)",
            "2 's",
            "3 .",
        ),
    )
    (document,) = corpus.documents
    assert document.text == "∅ Sale de el bar hoy nuevo\nAnn's."
    assert chains(corpus) == [["el bar nuevo"], ["∅", "Ann"]]
    assert [m.type for m in document.mentions] == ["person", "place", "person"]
    assert [document.text[slice(*m.head)] for m in document.mentions] == ["∅", "bar", "Ann"]


def test_corefud_group_ids_hold_inside_one_document(read, save, chains):
    rows = ["# newdoc id = a", "# global.Entity = GRP-etype", "1 x Entity=(1-person)", ""]
    text = conllu(*rows, "# newdoc id = b", "1 y Entity=(1-person)")
    assert chains(read("c.conllu", text)) == [["x"], ["y"]]
    with pytest.warns(CoreflabWarning, match="--chain-scope document"):
        assert chains(read_corpus(save("c.conllu", text.replace("GRP", "eid")))) == [["x", "y"]]


WEBANNO_SPANS = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.EventMention|type\n"
WEBANNO_RELATIONS = WEBANNO_SPANS + (
    "#T_RL=webanno.custom.Coref|label|BT_webanno.custom.EventMention\n\n"
    "#Text=😀post-war big_fire it smoke\n"
    "1-1\t0-10\t😀post-war\t_\t_\t_\t\n"
    "1-1.1\t7-10\twar\t*\t_\t_\t\n"
    "1-2\t11-19\tbig\\_fire\ta\\|b[1]|c[2]\tcoref\t1-3[0_1]\t\n"
    "1-3\t20-22\tit\t*\tbridge\t1-4\t\n"
    "1-4\t23-28\tsmoke\t*\t_\t_\t\n"
)


def test_webanno_relations_subtokens_stacks_and_escapes(read, chains):
    corpus = read("d.tsv", WEBANNO_RELATIONS)
    assert chains(corpus) == [["big_fire"], ["big_fire", "it"], ["smoke"], ["war"]]
    assert [item.mention.type for item in corpus.mentions("event")] == [
        None,
        "a|b",
        "c",
        None,
        None,
    ]


def test_webanno_keeps_a_document_of_singletons(save, tmp_path, chains):
    save("one/admin.tsv", WEBANNO_RELATIONS)
    save("two/admin.tsv", WEBANNO_SPANS + "\n#Text=flood\n1-1\t0-5\tflood\t*\t\n")
    corpus = read_corpus(tmp_path)
    assert [d.id for d in corpus.documents] == ["one/admin", "two/admin"]
    assert ["flood"] in chains(corpus)


def test_jsonlines_says_when_it_passes_over_predictions(read, save, chains):
    record = {"sentences": [["a", "b"]], "predicted_clusters": [[[1, 1]]]}
    assert chains(read("c.jsonl", json.dumps(record))) == [["b"]]
    with pytest.warns(CoreflabWarning, match="predicted_clusters"):
        corpus = read_corpus(save("c.jsonl", json.dumps(record | {"clusters": [[[0, 0]]]})))
    assert chains(corpus) == [["a"]]


def test_a_folder_counts_what_it_leaves_out(save, examples, tmp_path):
    save("storm.jsonl", examples["storm.jsonl"])
    save("notes.txt", "To do.")
    with pytest.warns(CoreflabWarning, match=r"not native: 1 \(at .*notes.txt"):
        assert [d.id for d in read_corpus(tmp_path).documents] == ["d1"]
    with pytest.warns(CoreflabWarning, match="not text"):
        assert [d.id for d in read_corpus(tmp_path, format="txt").documents] == ["notes"]


@pytest.mark.parametrize("name", ["empty", "empty.conll", "empty.jsonl", "empty.csv"])
def test_an_empty_file_is_an_empty_corpus_with_a_warning(name, save):
    with pytest.warns(CoreflabWarning, match="holds no documents"):
        assert read_corpus(save(name, "")).documents == ()


@pytest.mark.parametrize(
    "row",
    ["a1f.b1.{n}\t{word}\tBODY\t{chain}", "{word} NN O lemma {chain}", "{id} {word} _ NN {chain}"],
)
def test_conll_words_are_found_without_a_plain_counter(row, read, chains):
    cells = [("1", "Ann", "(1)"), ("2", "said", "-"), ("2.1", "that", "-"), ("3", "she", "(1)")]
    rows = [row.format(n=n, id=i, word=w, chain=c) for n, (i, w, c) in enumerate(cells)]
    assert chains(read("d.conll", "\n".join(rows))) == [["Ann", "she"]]


def test_jsonlines_of_word_pieces_give_words(read, chains):
    record = {
        "sentences": [
            ["[CLS]", "Zo", "##e", "left", ".", "She", "[SEP]"],
            ["[CLS]", "ran", "[SEP]"],
        ],
        "subtoken_map": [0, 0, 0, 1, 2, 3, 3, 3, 4, 4],
        "sentence_map": [0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
        "clusters": [[[1, 2], [5, 5]], [[8, 8]]],
    }
    corpus = read("c.jsonlines", json.dumps(record))
    assert corpus.documents[0].text == "Zoe left .\nShe ran"
    assert chains(corpus) == [["Zoe", "She"], ["ran"]]


def test_conllu_without_entities_says_so(save):
    with pytest.warns(CoreflabWarning, match="without a mention in an Entity="):
        read_corpus(save("c.conllu", conllu("1 Ann ClusterId=c1|MentionSpan=1")))


def test_inclusive_ends_are_pointed_out(examples, save):
    text = examples["storm.jsonl"].replace('"end": 7', '"end": 6').replace('"end": 15', '"end": 14')
    with pytest.warns(CoreflabWarning, match="most mentions cut a word"):
        read_corpus(save("c.jsonl", text))


def test_a_json_id_that_went_through_a_float_is_refused(examples, refusal):
    text = examples["storm.jsonl"].replace('"c1"', "2.99914656599999e+23")
    assert "was rounded" in refusal("c.jsonl", text)


def test_webanno_follows_links_through_an_annotation_of_no_width(save, chains):
    rows = [
        "1-1\t0-4\tfire\t*\t_\t_",
        "1-1.1\t4-4\t\t*\tcoref\t1-1",
        "1-2\t5-7\tit\t*\tcoref\t1-1.1",
    ]
    text = WEBANNO_RELATIONS.partition("#Text")[0] + "\n".join(rows)
    with pytest.warns(CoreflabWarning, match="no width.*: 1 "):
        assert chains(read_corpus(save("d.tsv", text))) == [["fire", "it"]]


@pytest.mark.parametrize(
    "rows", ["0\tHer\t(a) (b\n1\tfan\tb)", "0 Her (1) (2\n1 fan 2)", "Her (2 (1)\nfan 2)"]
)
def test_conll_brackets_may_have_spaces_between_them(rows, read, chains):
    assert chains(read("d.conll", rows)) == [["Her"], ["Her fan"]]
