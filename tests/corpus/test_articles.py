"""Tables of articles, in the layouts of public news dumps and as programs save them."""

import csv
import gzip
import io
import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

from coreflab.corpus import Corpus, Document, read_corpus, write_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.resolve.collection.sources import as_corpus

CASES = Path(__file__).parent / "cases"
TITLE, URL = "Dyke bursts", "https://example.org/0"
TEXT = 'The "old dyke" burst, and Zoë left.\n\nNobody was hurt.'
FRAME = pd.DataFrame(
    {
        "Headline": [TITLE, "Barn burns"],
        "Published": pd.to_datetime(["2031-03-02 00:00", "2031-03-04 14:30"]),
        "Body": [TEXT, "A barn caught fire."],
        "Link": [URL, None],
        "Desk": ["north", None],
    }
)


def delimited(*rows, delimiter=","):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(rows)
    return output.getvalue()


def table_of(record):
    return delimited(list(record), list(record.values()))


def dates(*values):
    return delimited(["date", "text"], *([v, f"News {n}."] for n, v in enumerate(values)))


def unnamed(documents):
    return [replace(document, id="") for document in documents]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("n.csv", FRAME.to_csv),
        ("n.csv.gz", FRAME.to_csv),
        ("n.csv", lambda path: FRAME.to_csv(path, sep=";", index=False, encoding="utf-8-sig")),
        ("n.tsv", lambda path: FRAME.to_csv(path, sep="\t", index=False)),
        ("n.txt", lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16")),
        ("n.parquet", FRAME.to_parquet),
        ("n.xlsx", lambda path: FRAME.to_excel(path, startrow=2)),
        (
            "n.jsonl.gz",
            lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
        ),
        ("n.json", lambda path: FRAME.to_json(path, orient="records", date_format="iso", indent=1)),
        ("n.json", lambda path: FRAME.to_json(path, date_format="iso")),
    ],
)
@pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")
def test_every_way_of_saving_a_table_gives_the_same_articles(name, write, tmp_path):
    write(tmp_path / name)
    corpus = read_corpus(tmp_path / name)
    assert unnamed(corpus.documents) == [
        Document("", TEXT, title=TITLE, date="2031-03-02", url=URL, meta={"Desk": "north"}),
        Document("", "A barn caught fire.", title="Barn burns", date="2031-03-04T14:30:00"),
    ]
    assert (corpus.name, corpus.documents) == ("n", as_corpus(FRAME).documents)


@pytest.mark.parametrize(
    ("header", "row", "meta"),
    [
        (  # All the News
            ",id,title,publication,date,year,url,content",
            [0, 17283, TITLE, "Post", "2031/03/02", "2031.0", URL, TEXT],
            {"publication": "Post", "year": "2031.0"},
        ),
        (  # All the News 2.0
            "Unnamed: 0,date,day,title,article,url",
            [0, "2031-03-02 00:00:00", 2, TITLE, TEXT, URL],
            {"day": "2"},
        ),
        (  # CC-News
            "title,text,domain,date,description,url",
            [TITLE, TEXT, "example.org", "2031-03-02", "In short.", URL],
            {"domain": "example.org", "description": "In short."},
        ),
        (
            "type,label,start,end,cluster,title,body,date,url",
            ["Article", 1, "2031-03-01", "2031-03-02", 4, TITLE, TEXT, "March 2, 2031 ", URL],
            {
                "type": "Article",
                "label": "1",
                "start": "2031-03-01",
                "end": "2031-03-02",
                "cluster": "4",
            },
        ),
        (
            "article,text,spanish_title,title,date,url",
            [7, TEXT, "Rotura", TITLE, "2 maart 2031", URL],
            {"article": "7", "spanish_title": "Rotura"},
        ),
    ],
)
def test_columns_are_found_and_the_others_carried(header, row, meta, read):
    documents = read("n.csv", delimited(header.split(","), row)).documents
    expected = Document("", TEXT, title=TITLE, date="2031-03-02", url=URL, meta=meta)
    assert unnamed(documents) == [expected]
    assert (documents[0].id == "17283") == (",id," in header)


def test_news_please_gives_a_document_a_file():
    first = read_corpus(CASES / "news-please").documents[0]
    assert (first.id, first.date, first.url) == ("story_0", "2031-03-02", URL)
    assert first.text.endswith("d.\n\nNobody was hurt.")
    assert first.meta["source_domain"] == "example.org"


def test_an_answer_of_newsapi_is_unwrapped_and_its_cut_texts_pointed_out(save):
    source = {"id": None, "name": "Post"}
    article = {
        "source": source,
        "publishedAt": "2031-03-02T10:17:16Z",
        "content": "A dy\ud83d… [+4713 chars]",
    }
    path = save("n.json", json.dumps({"status": "ok", "totalResults": 1, "articles": [article]}))
    with pytest.warns(CoreflabWarning, match="only the beginning"):
        assert unnamed(read_corpus(path).documents) == [
            Document("", "A dy\ufffd…", date="2031-03-02T10:17:16+00:00", meta={"source": source})
        ]


def test_a_feed_without_whole_texts_is_read_from_its_summaries(save):
    row = {"title": TITLE, "pubDate": "Sun, 02 Mar 2031 08:01:56 GMT", "description": "In short."}
    with pytest.warns(CoreflabWarning, match="read from 'description'"):
        (document,) = read_corpus(save("n.csv", table_of(row))).documents
    assert (document.text, document.date) == ("In short.", "2031-03-02T08:01:56+00:00")


def test_texts_may_be_very_long_or_lists_of_paragraphs(read):
    long = "#begin document (a)\n" + "Rain, wind.\n" * 20_000
    assert read("n.csv", table_of({"title": "T", "text": long})).documents[0].text == long
    assert read("n.jsonl", '{"body": ["Rain.", "Sun."]}').documents[0].text == "Rain.\n\nSun."


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>Rain &amp; <b>w</b>ind.</p><p>Sun.</p>", "Rain & wind.\n\nSun."),
        ("It burst.<br>We left.\n\nLater.", "It burst.\nWe left.\n\nLater."),
        ("<b>Tarn</b> <TARN.O> fell, x<y.", "Tarn <TARN.O> fell, x<y."),
        ("The \ufb01rst caf\u00c3\u00a9&#8217;s roof", "The first caf\u00e9\u2019s roof"),
        ("R&D  at <Tarn> is \u201cfine\u201d", "R&D  at <Tarn> is \u201cfine\u201d"),
    ],
)
def test_markup_and_garble_go_and_words_stay(cell, text, read):
    assert read("n.csv", table_of({"title": "T", "body": cell})).documents[0].text == text


@pytest.mark.parametrize("header", ["content,body", "text,text"])
def test_two_columns_that_could_be_the_text_need_a_choice(header, read, refusal):
    content = f"{header}\nIn short.,At great length."
    assert "--text-column" in refusal("n.csv", content)
    second = "BODY" if "body" in header else "text.1"
    (document,) = read("n.csv", content, columns={"text": second}).documents
    assert (document.text, list(document.meta.values())) == ("At great length.", ["In short."])


def test_text_columns_that_never_differ_are_no_rivals(read):
    corpus = read("n.csv", "text,maintext\n,It rains.\nIt snows.,\nIt hails.,It hails.")
    assert [d.text for d in corpus.documents] == ["It rains.", "It snows.", "It hails."]


@pytest.mark.parametrize("name", ["n.csv", "n.jsonl"])
def test_columns_of_any_name_can_be_named(name, read, refusal):
    record = {"nr": "007", "kop": TITLE, "dag": "02/03/2031", "bron": URL, "verhaal": TEXT}
    content = table_of(record) if name == "n.csv" else json.dumps(record)
    assert "--text-column" in refusal(name, content)
    assert "'verhaal'" in refusal(name, content, columns={"text": "verhal"})
    assert "Did you mean text?" in refusal(name, content, columns={"txt": "verhaal"})
    columns = dict(zip(["id", "title", "date", "url", "text"], record, strict=True))
    assert read(name, content, columns=columns, dayfirst=True).documents == (
        Document("007", TEXT, title=TITLE, date="2031-03-02", url=URL),
    )


@pytest.mark.parametrize("header", ["text,start,end", "text,mention,type", "text,A-coref,B-coref"])
def test_a_table_with_annotation_does_not_pass_for_articles(header, refusal):
    assert "is missing" in refusal("n.csv", f"{header}\nAnn left.,0,3")


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y"),
        *("%m-%d-%y", "%d-%b-%y", "%A, %B %d, %Y", "%d %B %Y", "%d/%m/%Y %H:%M"),
        *("%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M:%S.%f", "%Y%m%d%H%M%S", "%b %d %H:%M:%S %Y"),
    ],
)
def test_dates_come_back_as_they_were_before_formatting(form, read):
    moments = [
        datetime(2031, 3, 2, 10, 11),
        datetime(2019, 11, 25, 23, 59),
        datetime(2012, 1, 12, 1, 2),
    ]
    corpus = read("n.csv", dates(*(moment.strftime(form) for moment in moments)))
    expected = [(m if "%M" in form else m.date()).isoformat() for m in moments]
    assert [document.date for document in corpus.documents] == expected


def test_dates_as_numbers(read):
    corpus = read("n.csv", dates("43469", "1546596000", "1546596000000"))
    assert [d.date for d in corpus.documents] == ["2019-01-04", *["2019-01-04T10:00:00+00:00"] * 2]


def test_the_order_of_day_and_month_is_never_guessed(read, refusal):
    doubtful = dates("01/01/2031", "03/04/2031")
    assert "'03/04/2031' could be day-first" in refusal("n.csv", doubtful)
    assert "--day-first" in refusal("n.csv", dates("13/04/2031", "04/13/2031"))
    assert read("n.csv", doubtful, dayfirst=True).documents[1].date == "2031-04-03"
    assert read("n.csv", doubtful, dayfirst=False).documents[1].date == "2031-03-04"


@pytest.mark.parametrize("value", ["yesterday", "March 2031", "2 March", "2031", "13/04/2031"])
def test_what_is_no_whole_date_is_kept_as_it_was_written(value, save):
    with pytest.warns(CoreflabWarning, match="Dates that were not understood"):
        (document,) = read_corpus(save("n.csv", dates(value)), dayfirst=False).documents
    assert (document.date, document.meta) == (None, {"date": value})


def test_made_ids_follow_the_article_and_not_its_file_or_row(read):
    first = read("a.csv", f"url,text\n{URL},Rain.\n,Sun.\n{URL},Hail.\n,Sun.").documents
    second = read("b.jsonl", '{"body": "Snow."}\n{"body": "Sun."}').documents
    assert len({document.id for document in (*first, second[0])}) == 5
    assert first[1].id == second[1].id == "article-0ddacc2e8223"  # stored results rely on it
    assert first[3].id == f"{first[1].id}#2"


def test_repeated_ids_and_empty_rows_are_counted(save):
    with pytest.warns(CoreflabWarning) as caught:
        corpus = read_corpus(save("n.csv", "id,text\n1,Rain.\n,\n1#2,Hail.\n1.0,Sun.\n2,NA\n,\n\n"))
    assert [document.id for document in corpus.documents] == ["1", "1#2", "1#3"]
    assert "without any text left out: 3" in str(caught[0].message)
    assert "Repeated ids" in str(caught[1].message)


def test_a_folder_of_dumps_in_several_formats_is_one_corpus(save, tmp_path):
    save("a.csv", "text\nRain.")
    save("a.csv.gz", gzip.compress(b"text\nRain."))
    save("b.jsonl.gz", gzip.compress(b'{"text": "Sun."}'))
    save("counts.csv", "year,articles\n2031,2")
    with pytest.warns(CoreflabWarning, match="not articles: 1 .*counts.csv"):
        assert [d.text for d in read_corpus(tmp_path).documents] == ["Rain.", "Sun."]


def test_a_record_without_annotation_reads_as_the_same_row_of_a_table(read):
    record = {"id": "1", "text": "<p>It burst.</p>", "topic": "t", "split": "validation"}
    record |= {"headline": TITLE, "published": "2 March 2031", "mentions": "3"}
    expected = Document("1", "It burst.", topic="t", split="dev", title=TITLE, date="2031-03-02")
    for name, content in (("n.jsonl", json.dumps(record)), ("n.csv", table_of(record))):
        assert read(name, content).documents == (replace(expected, meta={"mentions": "3"}),)


def test_texts_that_coreflab_wrote_or_that_have_offsets_are_never_cleaned(read, tmp_path):
    documents = (Document("1.0", "<p>R&amp;D</p>"), Document("b", ""))
    write_corpus(Corpus("c", documents), tmp_path / "c.jsonl")
    assert read_corpus(tmp_path / "c.jsonl").documents == documents
    lines = '{"id": "a", "text": "&amp;"}\n{"id": "b", "text": "&amp;", "tokens": [[0, 5]]}'
    assert [document.text for document in read("n.jsonl", lines).documents] == ["&amp;"] * 2


def test_a_native_file_keeps_unknown_keys_and_points_out_the_doubtful_ones(read, save):
    record = {"id": "a", "text": "Ann left.", "mentions": []}
    assert read("n.jsonl", json.dumps(record | {"desk": 3})).documents[0].meta == {"desk": 3}
    for key, value in (("marks", [[0, 3]]), ("splt", "dev")):
        with pytest.warns(CoreflabWarning, match=f"unknown key '{key}'"):
            read_corpus(save("n.jsonl", json.dumps(record | {key: value})))


def test_a_dataframe_keeps_its_named_index_and_its_values(tmp_path):
    frame = FRAME.assign(id=[12.0, 13.0], tags=[np.array(["a", "b"]), pd.NA], n=np.int64(3))
    corpus = as_corpus(frame.set_index("id"), columns={"title": "Desk"})
    assert [(d.id, d.title) for d in corpus.documents] == [("12", "north"), ("13", None)]
    assert corpus.documents[0].meta == {"Headline": TITLE, "tags": ["a", "b"], "n": 3}
    write_corpus(corpus, tmp_path / "c.jsonl")
    assert read_corpus(tmp_path / "c.jsonl").documents == corpus.documents


def test_a_list_of_texts():
    with pytest.warns(CoreflabWarning, match="without any text left out: 2"):
        corpus = as_corpus(["Rain.", "", "Sun.", None])
    assert corpus.documents == as_corpus(pd.Series(["Rain.", "Sun."])).documents
    assert [document.text for document in corpus.documents] == ["Rain.", "Sun."]
    with pytest.raises(CoreflabError, match="names of files"):
        as_corpus([__file__])


@pytest.mark.parametrize("wrap", [list, lambda texts: dict(enumerate(texts))])
def test_the_order_of_day_and_month_reaches_texts_in_memory(wrap):
    texts = wrap(["03/04/2031\nRain."])
    assert as_corpus(texts, dayfirst=True).documents[0].date == "2031-04-03"
    with pytest.raises(CoreflabError, match="dayfirst=True"):
        as_corpus(texts)


def test_the_options_on_the_command_line(cli, save, tmp_path):
    source = save("n.csv", "kop,date,verhaal\nStorm,03/04/2031,It rained.")
    options = ("--text-column", "verhaal", "--title-column", "kop", "--month-first")
    assert cli("convert", source, tmp_path / "c.jsonl", *options).returncode == 0
    assert unnamed(read_corpus(tmp_path / "c.jsonl").documents) == [
        Document("", "It rained.", title="Storm", date="2031-03-04")
    ]


def read_table(tmp_path, **record):
    (tmp_path / "news.csv").write_text(table_of({"title": TITLE, "text": TEXT} | record))
    (document,) = read_corpus(tmp_path / "news.csv").documents
    return document


@pytest.mark.parametrize("column", ["utc_offset", "supply_chain", "Twitter Mentions"])
def test_a_column_that_only_sounds_like_annotation_is_carried_through(tmp_path, column):
    assert read_table(tmp_path, **{column: "2"}).meta == {column: "2"}


@pytest.mark.parametrize("value", ["0001-01-01T00:00:00", "9999-12-31", "0000-00-00 00:00:00"])
def test_a_databases_placeholder_is_no_date(tmp_path, value):
    with pytest.warns(CoreflabWarning, match="Dates that were not understood"):
        document = read_table(tmp_path, date=value)
    assert document.date is None and document.meta == {"date": value}


def test_a_flag_named_published_does_not_hide_the_date(tmp_path):
    assert read_table(tmp_path, published="True", date="2031-03-02").date == "2031-03-02"


def test_a_year_of_two_digits(read, refusal):
    for doubtful in (dates("19/06/23", "19/06/24", "19/07/01"), dates("19-06-23")):
        assert "year first or last" in refusal("n.csv", doubtful)
        assert read("n.csv", doubtful, dayfirst=True).documents[0].date == "2023-06-19"
    corpus = read("n.csv", dates("25/03/19", "26/03/19", "14-Jul-55", "14 July 2055"))
    found = [document.date for document in corpus.documents]
    assert found == ["2019-03-25", "2019-03-26", "1955-07-14", "2055-07-14"]


@pytest.mark.parametrize("error", ["#VALUE!", "#NAME?", "=A1"])
def test_a_spreadsheets_error_is_no_text(error, tmp_path):
    FRAME.assign(Body=[TEXT, error]).to_excel(tmp_path / "n.xlsx")
    with pytest.warns(CoreflabWarning, match="without any text left out: 1 .*row 3"):
        assert [d.text for d in read_corpus(tmp_path / "n.xlsx").documents] == [TEXT]


def test_a_nested_field_can_be_named_and_the_guardians_plain_text_is_preferred(read):
    fields = {"body": "<p>It burst.</p><p>A photo.</p>", "bodyText": "It burst.", "lede": "In all."}
    answer = json.dumps({"response": {"results": [{"webTitle": TITLE, "fields": fields}]}})
    assert read("n.json", answer).documents[0].text == "It burst."
    assert read("n.json", answer, columns={"text": "fields.lede"}).documents[0].text == "In all."


def test_gdelts_list_of_headlines_is_read_as_such(save, refusal):
    article = {"url": URL, "title": TITLE, "seendate": "20310302T181500Z", "domain": "example.org"}
    with pytest.warns(CoreflabWarning, match="read from 'title'"):
        (document,) = read_corpus(save("n.json", json.dumps({"articles": [article]}))).documents
    assert (document.text, document.date) == (TITLE, "2031-03-02T18:15:00+00:00")
    assert "--text-column" in refusal("n.csv", table_of(article | {"verhaal": TEXT * 2}))


def test_withdrawn_articles_are_counted():
    with pytest.warns(CoreflabWarning) as caught:
        read_corpus(CASES / "saved" / "newsapi-removed.json")
    assert any("withdrawn articles left out: 2" in str(warning.message) for warning in caught)


ATOM = f"""<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Post</title>
<entry><title>{TITLE}</title><link href="{URL}"/><updated>2031-03-02T23:30:00-05:00</updated>
<summary>In short.</summary><content type="html">&lt;p&gt;It burst.&lt;/p&gt;</content></entry>
</feed>"""


def test_a_feed_gives_its_whole_texts_and_says_if_it_is_cut_short(read, save):
    date, meta = "2031-03-02T23:30:00-05:00", {"source": "Post"}
    assert unnamed(read("n.atom", ATOM).documents) == [
        Document("", "It burst.", title=TITLE, date=date, url=URL, meta=meta)
    ]
    with pytest.warns(CoreflabWarning, match="cut short"):
        read_corpus(save("n.atom", ATOM.removesuffix("</feed>")))


def read_lines(tmp_path, *records):
    first = {"id": 1, "text": TEXT, "title": TITLE}
    lines = [json.dumps(first | record) for record in ({}, *records)]
    (tmp_path / "news.jsonl").write_text("\n".join(lines))
    return read_corpus(tmp_path / "news.jsonl").documents


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
@pytest.mark.parametrize(
    ("record", "count"),
    [({"id": 2, "text": None}, 1), ({"id": None}, 2), ({"id": 1}, 2), ({"id": 2, "tokens": 7}, 2)],
)
def test_an_untidy_dump_with_the_native_formats_keys_is_read(tmp_path, record, count):
    documents = read_lines(tmp_path, record)
    assert len({document.id for document in documents}) == count and documents[0].title == TITLE


def test_a_native_file_is_no_dump_for_having_a_fault(tmp_path):
    with pytest.raises(CoreflabError, match="id"):
        read_lines(tmp_path, {"id": 1, "mentions": [{"start": 0, "end": 3, "kind": "entity"}]})


@pytest.mark.parametrize("last_column", ["summary", "date"])
def test_an_index_beside_pages_is_not_taken_for_the_articles(tmp_path, last_column):
    for name in "ab":
        (tmp_path / f"{name}.md").write_text(f"# {TITLE}\n\n{TEXT}")
    (tmp_path / "index.csv").write_text(table_of({"title": TITLE, "url": URL, last_column: "x y"}))
    with pytest.warns(CoreflabWarning, match="index.csv"):
        assert [document.id for document in read_corpus(tmp_path).documents] == ["a", "b"]


def test_a_missing_number_in_parquet_is_no_title(tmp_path):
    table = pyarrow.table({"text": ["H<sub>2</sub>O rose."], "title": [float("nan")]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    (document,) = read_corpus(tmp_path / "a.parquet").documents
    assert (document.text, document.title) == ("H2O rose.", None)
