"""Tables as spreadsheets and people save them."""

import csv
import io
import unicodedata

import openpyxl
import pytest

from coreflab.corpus import read_corpus
from coreflab.errors import CoreflabError, CoreflabWarning

HEADER = "document,sentence,mention,chain"
ROWS = [
    HEADER.split(","),
    ["d1", '"Oh," the café burned.', "café", "12"],
    ["d1", "Then he left the café.", "café", "12"],
    ["d1", "Then he left the café.", "he", "NA"],
    ["d2", "He came; he's back.", "He", "NA"],
]


def delimited(rows, delimiter=","):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(rows)
    return output.getvalue()


def workbook(rows, change=lambda sheet: None):
    book, output = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(output)
    return output.getvalue()


def with_cell(row, column, value):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = value
    return rows


ORDINARY = {
    "semicolons.csv": "sep=;\n" + delimited(ROWS, ";"),
    "quoted.tsv": delimited(ROWS, "\t"),
    "unquoted.tsv": "\n".join(map("\t".join, ROWS)),
    "header.csv": delimited([[" Document ID", "SENTENCE ", "Mention", "chain_id"], *ROWS[1:]]),
    "title.csv": 'Our "mention list, 2024\n\n' + delimited(ROWS),
    "empty_rows.csv": delimited([*ROWS[:2], [], [""] * 4, *ROWS[2:], [" "]]),
    "columns.csv": delimited(["", *reversed(row), ""] for row in ROWS),
    "header_again.csv": delimited([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "float.csv": delimited(with_cell(1, 3, "12.0")),
    "exponent.csv": delimited(with_cell(1, 3, "1.20E+01")),
    "decomposed.csv": delimited(with_cell(2, 1, unicodedata.normalize("NFD", ROWS[2][1]))),
    "spaces.csv": delimited(with_cell(3, 1, " Then  he\u00a0left\nthe café. ")),
    "number.xlsx": workbook([["Mentions"], [], *with_cell(1, 3, 12.0)]),
    "merged.xlsx": workbook(ROWS, lambda s: [s.merge_cells("A2:A4"), s.merge_cells("B3:B4")]),
}


def test_a_clean_table(read, chains):
    corpus = read("clean.csv", delimited(ROWS))
    assert chains(corpus) == [["café", "café"], ["he", "He"]]
    assert corpus.documents[0].text == '"Oh," the café burned.\nThen he left the café.'
    assert [item.sentence for item in corpus.mentions("entity")] == [row[1] for row in ROWS[1:]]


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_reads_as_the_clean_one(name, read):
    assert read(name, ORDINARY[name]).documents == read("clean.csv", delimited(ROWS)).documents


def test_ids_stay_text(read):
    ids = [
        "007",
        "7",
        "null",
        "299914656599998999657676",
        "299914656599998999657677",
        "1.10",
        "1.1",
    ]
    rows = [ROWS[0], *([f"d{n}", "a", "a", chain] for n, chain in enumerate(ids))]
    for name, content in [("t.csv", delimited(rows)), ("t.xlsx", workbook(rows))]:
        assert [item.mention.chain for item in read(name, content).mentions()] == ids


def test_offsets_choose_between_occurrences_however_they_count(read, save):
    table = f"{HEADER},start,end\nd,😀 é it or it,it,c,{{}},{{}}"
    assert read("t.csv", table.format(10, "12.0")).mentions()[0].mention.spans == ((10, 12),)
    decomposed = unicodedata.normalize("NFD", table)
    assert read("t.csv", decomposed.format(11, 13)).mentions()[0].mention.spans == ((10, 12),)
    with pytest.warns(CoreflabWarning, match="recounted"):
        corpus = read_corpus(save("t.csv", table.format(11, 13)))
    assert corpus.mentions()[0].mention.spans == ((10, 12),)


def test_curled_quotes_make_no_other_sentence(read):
    corpus = read("t.csv", f"{HEADER}\nd,Al's dog ran.,Al\u2019s dog,a\nd,Al\u2019s dog ran.,ran,b")
    assert corpus.documents[0].text == "Al's dog ran."
    assert [item.text for item in corpus.mentions()] == ["Al's dog", "ran"]


def test_topic_split_and_sentence_order(read):
    rows = "d,Two.,Two,,Event,t,Validation,10\nd,One.,One,c,,,,9\n"
    (d,) = read("t.csv", f"{HEADER},kind,topic,split,sentence number\n{rows}").documents
    assert (d.text, d.topic, d.split) == ("One.\nTwo.", "t", "dev")
    assert [(m.kind, m.chain) for m in d.mentions] == [("entity", "c"), ("event", None)]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("d,it is it,it,c", "occurs 2 times in its sentence. Say which with the columns start"),
        ("d,a b,z,c", "'z' is not in 'a b'"),
        ("d,3,z,c", "not its number"),
        ("d,a b,a,c,2,3", "cover 'b', not the mention 'a'"),
        ("d,a b,b,c,2,30", "outside the sentence"),
        ("d,a b,a,c,x,1", "start must be a whole number"),
        ("d,a b,a,2.99915E+23", "rounding"),
        ("d,a b,a,#N/A", "spreadsheet's error"),
        (",a b,a,c", "the document is empty"),
        ("d,a b,,c", "the mention is empty"),
        ("d,a, b, c,a,c,0,1", "between quotation marks"),
        ('d,"a b,a,c', "not valid CSV"),
    ],
)
def test_a_bad_row_is_named(row, expected, refusal):
    message = refusal("t.csv", f"A title\n{HEADER},start,end\n\n{row}\n")
    assert "t.csv, row 4: " in message
    assert expected in message


def test_a_bad_header_or_a_conflict_is_named(refusal):
    assert "'chain' is missing; is 'chian' meant?" in refusal("t.csv", "doc,sentence,mention,chian")
    assert "'chain' comes twice" in refusal("t.csv", f"{HEADER},Chain")
    assert "one topic" in refusal("t.csv", f"{HEADER},topic\nd,a,a,c,x\nd,b,b,c,y")


@pytest.mark.parametrize("value", [2.99914656599999e23, "=A1"])
def test_a_workbook_that_has_lost_an_id_is_refused(value, refusal):
    assert "sheet 'Sheet', row 3: the chain" in refusal("t.xlsx", workbook(with_cell(2, 3, value)))


def test_other_sheets_and_columns_are_counted(save):
    rows = [[*row, "knd"] for row in ROWS]
    content = workbook(rows, lambda sheet: sheet.parent.create_sheet("Notes", 0).append(["Hello"]))
    with pytest.warns(CoreflabWarning) as caught:
        assert len(read_corpus(save("t.xlsx", content)).mentions()) == 4
    assert "sheet 'Notes'" in str(caught[0].message)
    assert "did you mean 'kind'" in str(caught[1].message)


def with_chains(*ids):
    return delimited([ROWS[0], *([f"d{n}", "a", "a", chain] for n, chain in enumerate(ids))], ";")


def test_a_thousands_point_is_not_a_decimal_point(read):
    corpus = read("t.csv", with_chains("1", "1.000", "1.00", "1.0000", "1000.000"))
    assert [item.mention.chain for item in corpus.mentions()] == ["1", "1.000", "1", "1", "1000"]


def test_chain_ids_that_differ_in_capitals_are_pointed_out(save):
    with pytest.warns(CoreflabWarning, match="only in capitals"):
        corpus = read_corpus(save("t.csv", with_chains("storm", "Storm")))
    assert [item.mention.chain for item in corpus.mentions()] == ["storm", "Storm"]


def test_placeholders_make_no_chain(save):
    with pytest.warns(CoreflabWarning, match="'-', read as unlabelled: 2 "):
        corpus = read_corpus(save("t.csv", with_chains("-", "singleton", "-", "singleton")))
    chains = [item.mention.chain for item in corpus.mentions()]
    assert chains == [None, "singleton#1", None, "singleton#2"]


def test_events_and_entities_may_each_have_a_table(save, tmp_path, chains):
    save("events.csv", f"{HEADER},kind\nd,Ann left,left,1,event")
    save("entities.csv", f"{HEADER},kind\nd,Ann left,Ann,1,entity")
    corpus = read_corpus(tmp_path)
    assert [d.text for d in corpus.documents] == ["Ann left"]
    assert chains(corpus) == [["Ann"], ["left"]]
    save("more.csv", f"{HEADER},kind\nd,Bo came,Bo,1,entity\nd,Bo sat,Bo,1,entity")
    with pytest.raises(
        CoreflabError, match=r"^\S*more.csv, row 2: the document id 'd' is repeated"
    ):
        read_corpus(tmp_path)


def test_ids_that_a_spreadsheet_filled_up_with_zeros_are_pointed_out(save):
    with pytest.warns(CoreflabWarning, match="zeros after 15 digits"):
        read_corpus(save("t.csv", with_chains("299914656599999000000000")))


def test_excels_carriage_return_is_white_space(read):
    rows = with_cell(3, 1, "Then he_x000D_\nleft the café.")
    assert read("t.xlsx", workbook(rows)).documents == read("t.csv", delimited(ROWS)).documents


def test_offsets_that_r_writes_as_missing(read, chains):
    assert chains(read("t.csv", f'{HEADER},start,end\n"d","Ann left","Ann",1,NA,NA')) == [["Ann"]]


def test_a_sentences_number_may_be_on_one_of_its_rows(read, save):
    rows = (
        f"{HEADER},sentence_number\nd,Two came.,came,1,2\nd,One left.,One,2,\nd,One left.,left,3,"
    )
    (document,) = read("c.csv", rows + "1").documents
    assert document.text == "One left.\nTwo came." and len(document.mentions) == 3
    with pytest.warns(CoreflabWarning, match="order of their rows"):
        assert read_corpus(save("c.csv", rows)).documents[0].text == "Two came.\nOne left."


def test_a_placeholder_is_pointed_out_in_any_chain_scope(save):
    with pytest.warns(CoreflabWarning, match="read as unlabelled"):
        read_corpus(save("c.csv", f"{HEADER}\nd,One left.,One,-"), chain_scope="document")
