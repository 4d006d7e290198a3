"""A broken or oversized input gives its file, line and cause, and never a traceback."""

import gzip
import io
import json
import warnings
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coreflab.corpus import read_corpus, write_corpus
from coreflab.corpus.io import limits
from coreflab.errors import CoreflabError, CoreflabWarning


def zipped(name, content):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "old", "new", "place", "cause"),
    [
        ("storm.conll", "storm   1)", "storm   -", "line 2", "never closed"),
        ("storm.conll", "(1\n", "-\n", "line 3", "never opened"),
        ("storm.conll", "(1)", "1", "line 7", "expected chain brackets"),
        ("storm.conll", "#end document", "", "line 1", "no '#end document'"),
        ("storm.conllu", "Entity=e1)", "_", "line 3", "never closed"),
        ("storm.conllu", "(e1-event-1)", "(e1[1/2]-event-1)", "line 8", "lacks the part after"),
        ("storm.conllu", "hit\t_\t", "hit\t", "line 5", "nine more columns"),
        ("storm.jsonl", '"end": 15', '"end": 99', "line 1, mention 2", "outside the text"),
        ("storm.jsonl", '"end": 7', '"end": 0', "line 1, mention 1", "cover nothing"),
        ("storm.jsonl", '"end": 7', '"end": 7, "text": "storm"', "line 1, mention 1", "'A storm'"),
        ("storm.jsonl", '"event"', '"evnt"', "line 1, mention 1", "'event' or 'entity'"),
        ("storm.jsonl", '"topic"', '"text"', "line 1", "occurs twice"),
        ("storm.jsonl", '"id"', '"format_version": 2, "id"', "line 1", "Upgrade"),
        ("storm.jsonl", "A storm", "\\ud83d storm", "line 1", "lone surrogate"),
        ("storm.jsonl", "]}", "", "line 1, column", "not valid JSON"),
        ("storm.jsonlines", "[4, 4]", "[4, 7]", "line 1, cluster 0", "outside the document"),
        ("event_mentions.json", "[4]", "[40]", "line 2, record 2", "token 40 is outside"),
        ("event_mentions.json", "}]", "}", "line 3", "never closed"),
        ("storm.xml", "</Document>", "", "line 15", "not well-formed XML"),
        ("storm.xml", 'anchor t_id="5"', 'anchor t_id="50"', "line 8", "does not exist"),
        ("storm.tsv", "16-22", "16-99", "line 12", "does not fit the token"),
        ("storm.tsv", "22-23\t.\t_\t_", "22-23\t.", "line 13", "cut short"),
    ],
)
def test_file_line_and_cause(name, old, new, place, cause, examples, refusal):
    message = refusal(name, examples[name].replace(old, new))
    assert f"{name}, {place}" in message
    assert cause in message


def test_several_problems_are_listed_at_once(refusal):
    first = '{"id": "a", "text": "", "mentions": []}'
    lines = [first, '{"id": "b", "text": ', '{"id": "a", "text": ""}', "{}"]
    first, *listed = refusal("c.jsonl", "\n".join(lines)).splitlines()
    assert first.endswith("has 3 problems:")
    assert "line 2" in listed[0]
    assert "line 3: the document id 'a' is repeated; it was first used at" in listed[1]
    assert 'line 4: "id" is missing' in listed[2]
    assert len(refusal("c.jsonl", "{}\n" * 1000).splitlines()) == 21


def test_a_broken_file_in_a_folder_is_not_passed_over(save, examples, tmp_path):
    save("a.xml", examples["storm.xml"])
    save("b.xml", "<Doc")
    with pytest.raises(CoreflabError, match=r"b\.xml, line 1"):
        read_corpus(tmp_path)


def test_mixed_formats_need_a_choice(save, examples, tmp_path):
    for name in ("storm.xml", "storm.conll"):
        save(name, examples[name])
    with pytest.raises(CoreflabError, match=r"several formats: cat .* conll .*--format"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.zip", zipped("a.txt", "text")[:-10], "not a whole zip"),
        ("c.xlsx", zipped("[Content_Types].xml", "<"), "not a whole Excel workbook"),
        ("c.jsonl", gzip.compress(b"{}", mtime=0)[:-5], "not a whole gzip file"),
        ("c.pkl", b"\x80\x04N.", "pickle"),
        ("c.txt", b"a\n\x89PNG\0\0\0\1", "not text inside"),
        ("c.txt", "Zoë\nleft\n".encode() + b"\xff", "line 3: the bytes here are not text"),
        ("c.csv", "text\n“Zoë”\nx\n".encode() + b"\xe9", "line 4: the bytes here are not text"),
        ("c.parquet", b"PAR1 and no more", "not a whole Parquet file"),
        ("c.xml", b'<?xml version="1.0"?>\n<deft_ere kit_id="k"/>', "ERE"),
        ("c.xml", b'<?xml version="1.0"?>\n<ppsArticleResponse xmlns="x">', "Factiva's XML"),
        ("c.doc", b"{\\rtf1 It burst.}", "RTF"),
        ("c.txt", b"Full text: It burst.\nProQuest document ID: 1", "ProQuest"),
        ("c.html", b"<html><body>" + b"<div>" * 300 + b"It burst.", "limit of 200 levels"),
        ("c.unknown", b"Some words.", "--format"),
        ("c.json", b'[{"doc_id": "d", "sent_id": 0, "tokens_number": [0]}]', ".conll file"),
        ("c.jsonl", b'{"id": ' + b"[" * 100_000, "nested deeper"),
        ("c.conll", b"x\t(1\n" * 201, "201 mentions are open"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(name, content, cause, refusal):
    assert cause in refusal(name, content)


def test_a_misspelt_option_or_path_is_named(refusal, tmp_path):
    assert "Did you mean conll?" in refusal("c.txt", "", format="conl")
    assert "Did you mean event?" in refusal("c.txt", "", kind="events")
    with pytest.raises(CoreflabError, match=r"absent\.csv: No such file"):
        read_corpus(tmp_path / "absent.csv")


def test_xml_entities_are_not_expanded(save, refusal):
    other = save("other.txt", "private")
    for definition in ('"word"', f'SYSTEM "{other.as_uri()}"'):
        prologue = f"<!DOCTYPE Document [<!ENTITY e {definition}>]>"
        message = refusal("c.xml", f'{prologue}<Document><token t_id="1">&e;</token></Document>')
        assert "never expanded" in message


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("FILE_BYTES", "c.txt", "x" * 101),
        ("FILE_BYTES", "c.zip", zipped("c.txt", "x" * 101)),
        ("FILE_BYTES", "c.txt.gz", gzip.compress(b"x" * 1000, mtime=0)),
        ("UNPACKED_BYTES", "c.zip", zipped("c.txt", "x" * 101)),
        ("JSON_BYTES", "c.jsonl", " " * 101),
        ("WORD_BYTES", "c.docx", zipped("[Content_Types].xml", "x" * 101)),
        ("ROWS", "c.csv", "text\n" + "x\n" * 101),
        ("ROWS", "c.jsonl", '{"body": "x"}\n' * 101),
        ("CELLS", "c.csv", "text\nx" + "," * 101),
        ("LINES", "c.conll", "\n" * 101),
        ("DOCUMENT_CHARACTERS", "c.txt", "x" * 101),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_limits(limit, name, content, monkeypatch, refusal):
    monkeypatch.setattr(limits, limit, 100)
    assert "over the limit of 100" in refusal(name, content)


@pytest.mark.parametrize(
    ("name", "last_words"),
    [
        *((f"{name}.xlsx", "hit.") for name in ("lastrow", "farcol", "merged-col", "merged-all")),
        ("blank.csv.gz", "hit."),
        ("laughs.md", "hit."),
        ("font.csv", "399 of the report."),
        ("deep300.csv", "The mayor resigned."),
        ("mentions-column.csv", "was destroyed."),
    ],
)
@pytest.mark.filterwarnings("ignore:Front matter kept whole")
def test_a_small_file_that_stands_for_a_huge_one_is_read_whole(name, last_words):
    corpus = read_corpus(Path(__file__).parent / "cases" / "limits" / name)
    assert corpus.documents[0].text.endswith(last_words)


def test_json_is_read_and_written_down_to_the_limit_of_nesting(read, refusal, tmp_path):
    def record(levels):
        return '{"body": "Rain.", "extra": ' + "[" * levels + "1" + "]" * levels + "}"

    corpus = read("n.jsonl", record(limits.NESTING - 1).replace("1", "null"))
    write_corpus(corpus, tmp_path / "c.jsonl")
    assert read_corpus(tmp_path / "c.jsonl").documents == corpus.documents
    assert "limit of 200 levels" in refusal("n.jsonl", record(limits.NESTING))


def test_a_catch_all_chain_is_pointed_out_and_then_refused(read, save, refusal):
    def corpus(size):
        mentions = [{"start": n, "end": n + 1, "chain": "0"} for n in range(size)]
        return json.dumps({"id": "d", "text": "." * size, "mentions": mentions})

    assert len(read("c.jsonl", corpus(999)).mentions()) == 999
    for size in (1_000, 20_000):
        with pytest.warns(CoreflabWarning, match=f"chain '0' of {size:,} mentions"):
            assert len(read_corpus(save("c.jsonl", corpus(size))).mentions()) == size
    assert "the chain '0' has 20,001 mentions" in refusal("c.jsonl", corpus(20_001))


@settings(max_examples=600)
@given(data=st.data())
def test_any_damage_gives_a_sound_corpus_or_our_error(data, examples, tmp_path_factory):
    name = data.draw(st.sampled_from(sorted(examples)))
    text = examples[name]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.sampled_from([0, 1, 2, 5, 20, 1000]))
    noise = data.draw(st.text('()[]{}|-_*.,;:"#=<>\t\n 019e²😀', max_size=3))
    path = tmp_path_factory.getbasetemp() / name
    path.with_name("storm.txt").write_text(examples["storm.txt"])  # for brat
    path.write_bytes((text[:start] + noise + text[end:]).encode())
    try:
        with warnings.catch_warnings(action="ignore"):
            corpus = read_corpus(path)
    except CoreflabError as error:
        assert name in str(error)
    else:
        for item in corpus.mentions():
            assert 0 <= item.mention.start < item.mention.end <= len(item.document.text)
