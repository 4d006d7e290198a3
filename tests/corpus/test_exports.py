"""Downloads from Nexis and Factiva, as they vary in fields, language and type of file."""

import csv
import io
import shutil
from html import escape
from pathlib import Path

import docx
import pytest

from coreflab.corpus import read_corpus
from coreflab.errors import CoreflabWarning

SAVED = Path(__file__).parent / "cases" / "saved"
TITLE = "Source: dyke bursts; Two roads are closed"
# Each of its paragraphs opens like a field of one layout or another.
BODY = "LONDON: The dyke burst.\n\nIN THE night it rained.\n\nUPDATE: Nobody was hurt.\n\nPUB open."

LEXISNEXIS = f"""FOCUS - 1 of 2 DOCUMENTS

The Post

March 2, 2031 Sunday
Late Edition

Source: dyke bursts;
Two roads are closed

SECTION: NEWS; Pg. 4

LENGTH: 1,062 words

DATELINE: BRINDLEMOOR

HIGHLIGHT: It was
old.

{BODY}

URL: https://example.org/0

GRAPHIC: The dyke

Photo: a reader

LOAD-DATE: March 20, 2031
"""
GERMAN = f"""Dokument 1 von 2

The Post

Sonntag 2. März 2031

{TITLE}

AUTOR: Zoë Tarn

LÄNGE: 62 Wörter

{BODY}

UPDATE: 20. März 2031

SPRACHE: GERMAN
"""
WITHOUT_FIELDS = f"""Document 1 de 2

The Post

2 mars 2031 dimanche

{TITLE}

{BODY}

LANGUE: FRENCH
"""
NEXIS_UNI = f"""Source: dyke bursts;
Two roads are closed

The Post

2 maart 2031 zondag

Copyright 2031 The Post All Rights Reserved

Length:\u00a062 words

Highlight:\u00a0It was old.

Body

{BODY}

Graphic

The dyke

Classification

Language:\u00a0ENGLISH

Load-Date:\u00a0March 20, 2031

End of Document
"""
COVER = """Job Number: 42

Documents (2)

1. Source: dyke bursts

Search Type: Natural Language

Narrowed by:

Content Type

Narrowed by

News

Timeline: Mar 1, 2031 to Mar 9, 2031

"""
FACTIVA = f"""News
{TITLE}

By Zoë Tarn, our correspondent in the lower villages of Brindlemoor
1,062 words
2 March 2031
09:20
The Post
POST
4
English
© 2031 The Post. All rights reserved.

{BODY}

Document POST000020310302er3200001
"""
FIELDS = {
    "SE": "News",
    "HD": TITLE,
    "BY": "BY ZOË TARN",
    "WC": "62 words",
    "PD": "2 March 2031",
    "SN": "The Post",
    "LP": BODY.replace("UPDATE", "TD UPDATE"),
    "ART": "The dyke",
    "NS": "gdis : Disasters",
    "PUB": "The Post",
    "AN": "Document POST000020310302er3200001",
}
WITH_CODES = "".join(f"{code} {value}\n\n" for code, value in FIELDS.items())
CODES_ON_THEIR_OWN = "".join(f"{code}\n\n{value}\n\n" for code, value in FIELDS.items())

DOWNLOADS = {
    "lexisnexis": ("Terms: dyke\n\n", LEXISNEXIS, ""),
    "german": ("", GERMAN, ""),
    "without fields": ("", WITHOUT_FIELDS, ""),
    "nexis uni": (COVER, NEXIS_UNI, ""),
    "nexis uni without a cover": ("", NEXIS_UNI, ""),
    "factiva": ("", FACTIVA, "Search Summary\n\nText dyke"),
    "factiva with codes": ("", WITH_CODES, ""),
    "factiva with codes on their own": ("", CODES_ON_THEIR_OWN, ""),
}


def as_word(text):
    document, output = docx.Document(), io.BytesIO()
    for paragraph in text.split("\n\n"):
        document.add_paragraph(paragraph)
    document.save(output)
    return output.getvalue()


def as_page(text):
    paragraphs = (escape(paragraph).replace("\n", "<br>") for paragraph in text.split("\n\n"))
    return "<html><body>" + "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


@pytest.mark.parametrize("download", DOWNLOADS)
@pytest.mark.parametrize(
    ("name", "saved"), [("a.TXT", str), ("a.docx", as_word), ("a.htm", as_page), ("a.txt", as_page)]
)
def test_each_article_has_its_title_date_source_and_body(download, name, saved, read):
    cover, article, summary = DOWNLOADS[download]
    second = article.replace("dyke burst.", "dam burst.").replace("00001", "00002")
    documents = read(name, saved(f"{cover}{article}\n{second}\n{summary}")).documents
    assert [d.text for d in documents] == [BODY, BODY.replace("dyke", "dam")]
    assert {(d.title, d.date, d.meta["source"]) for d in documents} == {
        (TITLE, "2031-03-02", "The Post")
    }


def test_the_other_fields_are_kept(read):
    (document,) = read("a.txt", LEXISNEXIS).documents
    assert document.url == "https://example.org/0"
    assert document.meta == {
        "source": "The Post",
        "edition": "Late Edition",
        "section": "NEWS; Pg. 4",
        "length": "1,062 words",
        "dateline": "BRINDLEMOOR",
        "highlight": "It was old.",
        "graphic": "The dyke Photo: a reader",
        "load-date": "March 20, 2031",
    }
    assert read("a.txt", FACTIVA).documents[0].id == "POST000020310302er3200001"


def test_a_magazines_month_is_no_date_and_no_title(save):
    with pytest.warns(CoreflabWarning, match="Dates that were not understood"):
        corpus = read_corpus(save("a.txt", LEXISNEXIS.replace("March 2, 2031 Sunday", "May 2031")))
    (document,) = corpus.documents
    assert (document.title, document.date, document.meta["date"]) == (TITLE, None, "May 2031")


def test_a_file_for_each_article_beside_their_list(save, tmp_path):
    save("list.docx", as_word(COVER))
    save("one.docx", as_word(NEXIS_UNI))
    save("picture.docx", as_word(NEXIS_UNI.replace(f"Body\n\n{BODY}", "")))
    with pytest.warns(CoreflabWarning) as caught:
        assert [document.text for document in read_corpus(tmp_path).documents] == [BODY]
    said = " ".join(str(warning.message) for warning in caught)
    assert "list.docx" in said and "picture.docx, article 1" in said


@pytest.mark.parametrize(
    "article",
    [
        LEXISNEXIS.replace("FOCUS - 1 of 2 DOCUMENTS", ""),
        NEXIS_UNI.replace("End of Document", "Fin del documento"),
        FACTIVA.replace("words\n", "words "),
        FACTIVA.replace("Document POST", ""),
    ],
    ids=len,
)
def test_many_articles_are_never_read_as_one(article, refusal):
    assert "several articles from Nexis or Factiva" in refusal("a.txt", f"{article}\n{article}")


def test_a_download_from_europresse_is_refused(refusal):
    first, second = (f"Une digue.\n\nnews·20310302·LP·{n}\n\n" * 2 for n in (1, 2))
    assert "from Europresse" in refusal("a.html", as_page(first + second))


@pytest.mark.parametrize(
    "text",
    [
        "Length: 500 words\n\nBody\n\nThe dyke burst.\n\nLANGUAGE: plain\n",
        "The court released\n1 of 3 DOCUMENTS\non Monday.\n\nSOURCE: The Post\n",
        "Two memos leaked.\n\nDocument 1 of 2\n\nNAME: Tarn\n\nDocument 2 of 2\n\nIt is blank.\n",
    ],
    ids=len,
)
def test_prose_that_uses_their_words_is_one_text(text, read):
    assert read("a.txt", text).documents[0].text == text


PARAGRAPHS_LIKE_FIELDS = (
    "NAME: Zoë Tarn\n\nShe has a boat.\n\nLENGTH: 12 metres\n\nSOURCE: her own yard\n\n"
    "LANGUAGE: she speaks three.\n\nPOLL: YES (52%)\n\nClassification\n\nIt is a barge."
)


@pytest.mark.parametrize("article", [LEXISNEXIS, GERMAN, NEXIS_UNI], ids=len)
def test_paragraphs_that_look_like_fields_stay_in_the_body(article, read):
    (document,) = read("a.txt", article.replace(BODY, PARAGRAPHS_LIKE_FIELDS)).documents
    assert document.text == PARAGRAPHS_LIKE_FIELDS


def test_index_terms_are_no_part_of_the_body(read):
    terms = "SUJET: EAU (90%);\nDIGUE (80%)\n\nLOCALISATION-GEO: EUROPE (93%)\n\nLANGUE:"
    (document,) = read("a.txt", WITHOUT_FIELDS.replace("LANGUE:", terms)).documents
    assert (document.text, document.meta["sujet"]) == (BODY, "EAU (90%); DIGUE (80%)")


def test_an_article_without_fields_is_not_taken_for_the_cover(read):
    last = WITHOUT_FIELDS.replace("LANGUE: FRENCH", "")
    first = NEXIS_UNI.replace("Length:", "Section:").replace("Load-Date:", "Type:")
    for download in (f"{GERMAN}\n{last}", f"{first}\n{NEXIS_UNI}"):
        assert [d.text for d in read("a.txt", download).documents] == [BODY, BODY]


def test_a_story_about_copyright_keeps_its_opening(read):
    body = "A court ruled.\n\nThe copyright has lapsed.\n\nNobody appealed."
    article = FACTIVA.replace("© 2031 The Post. All rights reserved.", "The Post 2031.").replace(
        BODY, body
    )
    assert read("a.txt", article).documents[0].text == body


def test_a_page_break_parts_two_articles(read):
    document, output = docx.Document(), io.BytesIO()
    run = document.add_paragraph().add_run(NEXIS_UNI.strip())
    run.add_break(docx.enum.text.WD_BREAK.PAGE)
    document.paragraphs[0].add_run(NEXIS_UNI)
    document.save(output)
    documents = read("a.docx", output.getvalue()).documents
    assert [(d.text, d.meta["highlight"]) for d in documents] == [(BODY, "It was old.")] * 2


@pytest.mark.slow
def test_a_download_becomes_dated_stories_in_one_command(cli, tmp_path):
    shutil.copy(SAVED / "nexis-uni.DOCX", tmp_path)
    done = cli("resolve", tmp_path / "nexis-uni.DOCX", "--fast", "--tables", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "out" / "stories.csv").open(encoding="utf-8-sig") as table:
        cells = {cell for row in csv.reader(table) for cell in row}
    assert {"2031-03-03", "2031-03-14"} <= cells
