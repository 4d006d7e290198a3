"""Folders of articles as text, Markdown, saved web pages, Word and PDF."""

import io
import sys

import docx
import pytest
from matplotlib.figure import Figure

from coreflab.corpus import Document, read_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.overview.tables import make_tables

TITLE, URL = "Dyke bursts near Brindlemoor", "https://example.org/dyke"
FIRST = (
    "The old dyke burst overnight after a week of rain, and the water board closed two roads "
    "near the café where Zoë Tarn had opened a shelter for the families of the lower village."
)
SECOND = (
    "Nobody was hurt, the mayor said on Sunday, but the repairs are expected to last until the "
    "summer, and the ferry will not run before the engineers have inspected the harbour wall."
)
TEXT = f"{FIRST}\n\n{SECOND}"
MENU = '<nav><ul><li><a href="/">Home</a></li><li><a href="/sport">Sport</a></li></ul></nav>'
PAGE = f"""<!DOCTYPE html><html><head><meta charset="windows-1252"><title>{TITLE} | Post</title>
<link rel="canonical" href="{URL}"><meta property="article:published_time" content="2031-03-02">
<script>var tracker = 1;</script></head><body>{MENU}
<article><h1>{TITLE}</h1><p>{FIRST}</p><p>{SECOND}</p></article>
<footer>Copyright 2029 The Post</footer></body></html>"""


def word():
    document, output = docx.Document(), io.BytesIO()
    document.add_heading(TITLE, 0)
    for paragraph in (FIRST, "", SECOND):
        document.add_paragraph(paragraph)
    document.save(output)
    return output.getvalue()


def pdf(*paragraphs):
    figure, output = Figure(), io.BytesIO()
    for number, paragraph in enumerate(paragraphs):
        figure.text(0.1, 0.8 - 0.3 * number, paragraph)
    figure.savefig(output, format="pdf")
    return output.getvalue()


def test_a_web_page_gives_its_article_alone(read):
    assert read("a.html", PAGE.encode("cp1252")).documents == (
        Document("a", TEXT, title=TITLE, date="2031-03-02", url=URL),
    )
    undated = PAGE.replace("article:published_time", "x").replace("2031-03-02", "")
    assert read("a.html", undated.encode("cp1252")).documents[0].date is None


UNDATED = PAGE.replace('<meta property="article:published_time" content="2031-03-02">', "")


@pytest.mark.parametrize(
    ("old", "new", "date"),
    [
        ("<article>", '<img src="/2019/04/05/logo.png"><article>', None),
        ("<script>", '<meta itemprop="copyrightYear" content="2019"><script>', None),
        ("<article>", '<div class="date">25 December 2031</div><article>', None),
        ("</h1>", "</h1><p>It last burst on 5 April 2019.</p>", None),
        ("</h1>", "</h1><p>Photo: the dyke on 5 April 2019</p>", None),
        ("</h1>", "</h1><p>Published on Sunday 2 March 2031</p>", "2031-03-02"),
        ("</h1>", "</h1><p>By Zoe Tarn, March 2, 2031</p>", "2031-03-02"),
        ("</h1>", '</h1><time datetime="2031-03-02T09:00">Sunday</time>', "2031-03-02T09:00:00"),
        (
            "<script>",
            '<script type="application/ld+json">{"datePublished": "2031-03-02"}</script><script>',
            "2031-03-02",
        ),
    ],
)
def test_a_page_has_the_date_that_it_states_for_its_article(old, new, date, read):
    assert read("a.html", UNDATED.replace(old, new).encode("cp1252")).documents[0].date == date


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"{TITLE}\n03/04/2019\n\n{TEXT}"),
        ("a.md", f"---\ndate: 03/04/2019\n---\n{TEXT}"),
        ("a.html", UNDATED.replace("</h1>", '</h1><p class="date">03/04/2019</p>')),
        ("a.csv", f'date,text\n03/04/2019,"{TEXT}"'),
        ("a.csv", f'title,text\n{TITLE},"03/04/2019\n{TEXT}"'),
        ("a.jsonl", '{"id": "a", "date": "03/04/2019", "text": "It burst."}'),
    ],
    ids=lambda value: value[:7],
)
def test_an_ambiguous_date_is_treated_alike_in_every_kind_of_file(name, content, read, refusal):
    message = "'03/04/2019' could be day-first or month-first. Say which with --day-first"
    assert message in refusal(name, content)
    assert read(name, content, dayfirst=True).documents[0].date == "2019-04-03"
    assert read(name, content, dayfirst=False).documents[0].date == "2019-03-04"


def test_markdown_loses_its_marks_and_keeps_its_front_matter(read, save):
    body = f"# {TITLE}\n\nThe *old* [dyke]({URL})\nburst. ![A photo](a.png)\n\n- Two roads\n- R&D"
    text = "The old dyke burst.\n\nTwo roads\n\nR&D"
    assert read("a.md", body).documents == (Document("a", text, title=TITLE),)
    assert read("a.md", f"---\ndate: 2 March 2031\ntags: [water]\n---\n{body}").documents == (
        Document("a", text, title=TITLE, date="2031-03-02", meta={"tags": ["water"]}),
    )
    with pytest.warns(CoreflabWarning, match="not valid YAML"):
        corpus = read_corpus(save("a.md", f"---\ntitle: Dyke: burst\n---\n{body}"))
    assert corpus.documents[0].meta == {"front_matter": "title: Dyke: burst"}


def test_word_and_pdf(read):
    assert read("a.docx", word()).documents == (Document("a", TEXT, title=TITLE),)
    corpus = read("a.pdf", pdf("The dyke burst\nin the night.", "Nobody was hurt."))
    assert corpus.documents == (Document("a", "The dyke burst in the night.\n\nNobody was hurt."),)


def test_a_word_that_a_pdf_breaks_is_whole_and_a_compound_keeps_its_hyphen(read):
    page = pdf("Tarrow, a flood-\nhit engi-\nneer, and Ann Tar-\nrow.")
    assert read("a.pdf", page).documents[0].text == "Tarrow, a flood-hit engineer, and Ann Tarrow."


@pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")
def test_only_readmes_licences_hidden_files_and_caches_are_passed_over_in_silence(save, tmp_path):
    news = ["LICENSE-PLATE-RULING", "copying-scandal", "license-plate-ruling"]
    for name in (*news, "README_first", "LICENSE_data", "licence", ".lock", "all.cache/words"):
        save(f"{name}.txt", TEXT)
    save("all.cache/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    assert [document.id for document in read_corpus(tmp_path).documents] == news


def test_rtf_in_a_folder_is_named(save, tmp_path):
    for name in "ab":
        save(f"{name}.rtf", "{\\rtf1 It burst.}")
    with pytest.raises(CoreflabError, match=r"a\.rtf: this is RTF"):
        read_corpus(tmp_path)
    save("c.txt", TEXT)
    with pytest.warns(CoreflabWarning, match="this is RTF.*: 2 "):
        assert read_corpus(tmp_path).documents == (Document("c", TEXT),)


def test_what_is_no_article_is_skipped_and_counted(save, tmp_path):
    save("a.txt", TEXT)
    save("a.html", PAGE.encode("cp1252"))
    save("a_files/frame.html", PAGE)
    save("a_files/data.json", '{"text": "Accept cookies"}')
    save("sub/b.md", TEXT)
    save("menu.html", f"<html><body>{MENU}</body></html>")
    save("empty.txt", "\n")
    save("scan.pdf", pdf())
    save("broken.docx", b"PK\3\4")
    save("photo.png", b"\x89PNG\0")
    with pytest.warns(CoreflabWarning) as caught:
        corpus = read_corpus(tmp_path)
    assert {d.id: d.text for d in corpus.documents} == dict.fromkeys(["a", "a.html", "b"], TEXT)
    messages = " ".join(str(warning.message) for warning in caught)
    for count in ("web page: 2", "not text: 1", "found in the file): 3", "password): 1"):
        assert count in messages


def test_without_the_extra_the_other_files_are_still_read(save, refusal, tmp_path, monkeypatch):
    content = word()
    monkeypatch.setitem(sys.modules, "mammoth", None)
    assert "coreflab[documents]" in refusal("a.docx", content)
    save("b.txt", TEXT)
    with pytest.warns(CoreflabWarning, match=r"coreflab\[documents\]"):
        assert read_corpus(tmp_path).documents == (Document("b", TEXT),)


def test_a_corpus_is_not_displaced_by_its_documentation(save, examples, tmp_path, chains):
    save("storm.conll", examples["storm.conll"])
    for name in ("guide.md", "guide.html", "paper.pdf"):
        save(name, "How it was made.")
    with pytest.warns(CoreflabWarning, match="not conll: 3"):
        assert chains(read_corpus(tmp_path)) == [["A storm", "It"]]


def test_a_date_in_a_headline_is_not_the_articles(read):
    assert read("a.txt", "Vote moved to 03/04/2019\n\nIt rained.").documents[0].date is None
    assert read("a.txt", "Leeds, 25/04/2019\n\nIt rained.").documents[0].date == "2019-04-25"


def test_words_that_are_lost_from_a_word_file_are_reported(save):
    document, output = docx.Document(), io.BytesIO()
    document.add_paragraph(FIRST)._p.append(docx.oxml.OxmlElement("w:fldSimple"))
    document.save(output)
    with pytest.warns(CoreflabWarning, match="fields or equations were left out"):
        read_corpus(save("a.docx", output.getvalue()))


def test_the_tables_of_an_earlier_run_are_not_articles(examples, read, save, tmp_path):
    make_tables(read("storm.jsonl", examples["storm.jsonl"])).write(tmp_path / "news" / "out")
    save("news/check.csv", "score,kind,linked,mention_1,sentence_1,document_1,chain_1\n")
    save("news/a.html", PAGE.encode("cp1252"))
    with pytest.warns(CoreflabWarning, match=r"that `coreflab resolve` wrote.*: 6 "):
        assert [d.text for d in read_corpus(tmp_path / "news").documents] == [TEXT]
