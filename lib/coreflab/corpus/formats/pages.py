"""The text of one Markdown, HTML, Word or PDF file, and what the file says about it.

- Markdown gives its text without marks, a first heading as the title, and its front matter.
- A web page gives the article, title and url that trafilatura finds in it. Its date is the one that
  its metadata gives for publication, or else that of a short line just below the headline.
- Word gives its paragraphs and tables with tracked changes accepted, and a first heading as title.
- PDF gives its paragraphs, with words that were broken at the end of a line put together again.
"""

import re
import warnings
from functools import partial
from io import BytesIO
from typing import Any

from coreflab.corpus.io import limits
from coreflab.corpus.io.dates import date_line
from coreflab.corpus.io.markup import html_text, joined_paragraphs
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.records import Record
from coreflab.corpus.io.sources import SourceFile

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"<h1>.*?</h1>", re.DOTALL)
_NOTE_MARK = re.compile(r'<a href="#(?:foot|end)note-[^>]*>[^<]*</a>')
_WORD_STYLES = "p[style-name='Title'] => h1\nbr[type='page'] => br\nbr[type='column'] => br"
_UNREAD_WORDS = re.compile(r"ignored: .*\b(fldSimple|dir|bdo|oMath|oMathPara)$")
_FACTIVA_HEADLINE = re.compile(r"<span class=.[a-z]{2,4}Headline.>")
_BROKEN_WORD = re.compile(r"\b([^\W\d]+)[-\u00ad] ?\n([^\W\dA-Z]+)")
_UNKNOWN_GLYPH = re.compile(r"\(cid:[0-9]+\)")
_PUBLISHED = re.compile(
    r"(\w+[:.])*(published_time|datepublished|pub_?date|publi(sh|cation)[-_]?date|date|issued)"
)
_ABOUT_THE_ARTICLE = (  # and not about a teaser for another
    "//head/meta | //meta[not(@itemprop)] "
    "| //h1/ancestor::*[@itemscope or self::article][1]//*[@itemprop]"
)
_PUBLISHED_IN_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_LINES_BELOW_HEADLINE = 8
_SHORT_TEXT = 500  # characters


def _titled(html: str) -> Record:
    """The text, and as its title a heading that opens it."""
    heading = _HEADING.match(html)
    return {"title": heading and html_text(heading[0]), "text": html_text(html)}


def _front_matter(source: str) -> Record | None:
    """None if it is not plain YAML. A few lines of aliases can stand for billions of values."""
    from ruamel.yaml import YAML, YAMLError
    from ruamel.yaml.events import AliasEvent

    try:
        has_alias = any(isinstance(event, AliasEvent) for event in YAML(typ="base").parse(source))
        loaded = None if has_alias else YAML(typ="base").load(source)
    except (YAMLError, RecursionError):
        return None
    return {str(key): value for key, value in loaded.items()} if isinstance(loaded, dict) else None


def markdown(file: SourceFile, problems: Problems) -> Record:
    from markdown_it import MarkdownIt

    source, fields = file.text(problems), {}
    if found := _FRONT_MATTER.match(source):
        source, fields = source[found.end() :], _front_matter(found[1]) or {}
        if not fields:
            what = 'Front matter kept whole in "meta" because it is not valid YAML, or has aliases'
            problems.note(file.label, what)
            fields = {"front_matter": found[1]}
    record = _titled(MarkdownIt().enable(["table", "strikethrough"]).render(source))
    heading, _, rest = record["text"].partition("\n\n")
    return record | fields | {"text": rest if heading == record["title"] else record["text"]}


def word(file: SourceFile, problems: Problems) -> Record:
    import mammoth

    limits.check(file.xml_size(), limits.WORD_BYTES, "bytes unpacked", file.label)
    html = mammoth.convert_to_html(
        BytesIO(file.data()), style_map=_WORD_STYLES, convert_image=lambda _: []
    )
    has_loss = any(_UNREAD_WORDS.search(each.message) for each in html.messages)
    what = "Word files whose fields or equations were left out (saving as text keeps fields)"
    problems.note(file.label, what, has_loss)
    return _titled(_NOTE_MARK.sub("", html.value))


def _rejoined(broken: re.Match[str], words_of_text: set[str]) -> str:
    """`flood-hit` keeps its hyphen, because its halves are words and `floodhit` is not."""
    from simplemma import is_known

    first, second = broken.groups()
    if first + second in words_of_text:  # as a name may be
        return first + second
    words = (first, second, first + second)
    known = [[is_known(word, lang=language) for word in words] for language in ("en", "nl")]
    is_compound = [True, True, False] in known and not any(whole for *_, whole in known)
    return f"{first}-{second}" if is_compound else first + second


def pdf(file: SourceFile, problems: Problems) -> Record:
    """Lines stay as they are on the page."""
    from pdfminer.high_level import extract_text

    text, unknown = _UNKNOWN_GLYPH.subn("\ufffd", extract_text(BytesIO(file.data())))
    problems.note(file.label, "Characters that a PDF's font does not name, read as \ufffd", unknown)
    words = set(re.findall(r"\w+", text))
    return {"text": _BROKEN_WORD.sub(lambda broken: _rejoined(broken, words), text)}


def _page_source(file: SourceFile) -> str:
    with warnings.catch_warnings(action="ignore"):  # urllib3's, that a SOCKS proxy cannot be used
        from trafilatura.utils import decode_file

    return decode_file(file.data())


def whole_page(file: SourceFile, problems: Problems) -> Record:
    """All of a page's text, with Factiva's code before what its markup calls a headline."""
    return {"text": html_text(_FACTIVA_HEADLINE.sub(r"\g<0>HD ", _page_source(file)))}


def _stated_date(tree: Any, whole_text: str) -> str | None:
    """trafilatura would also take one from a logo's address, a masthead or the story itself."""
    stated = [
        element.get("content") or element.get("datetime")
        for element in tree.xpath(_ABOUT_THE_ARTICLE)
        for name in ("property", "name", "itemprop")
        if _PUBLISHED.fullmatch(element.get(name, "").lower())
    ]
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        stated += _PUBLISHED_IN_JSON.findall(script)
    stated += tree.xpath("//h1/ancestor::article[1]//time[not(../self::p)]/@datetime")
    lines = [line for line in whole_text.split("\n") if line]
    for headline in reversed(tree.xpath("//h1")):  # the site's own name may be one too
        if (line := " ".join(headline.text_content().split())) in lines:
            stated.append(date_line(lines[lines.index(line) + 1 :][:_LINES_BELOW_HEADLINE]))
            break
    return next(filter(None, stated), None)


def page_article(file: SourceFile, whole_text: str) -> Record:
    """The article alone, without menus, advertisements and comments."""
    source = _page_source(file)
    from trafilatura import bare_extraction, load_html

    tree = load_html(source)
    if tree is None:
        return {"text": ""}
    if tree.xpath("/*" * (limits.NESTING + 1)):  # the parser drops what lies much deeper
        raise Malformed(
            f"the page is nested deeper than the limit of {limits.NESTING} levels. Save it as text"
        )
    date = _stated_date(tree, whole_text)
    extract = partial(bare_extraction, tree, include_comments=False)
    dating = {"extensive_search": False}
    page: Any = extract(favor_recall=True, with_metadata=True, date_extraction_params=dating)
    # For want of an article, that setting gives a page's menu.
    if page is None or (len(page.text) < _SHORT_TEXT and not extract(favor_precision=True)):
        return {"text": ""}
    text = joined_paragraphs((page.text or "").split("\n"))
    return {"text": text, "title": page.title, "date": date, "url": page.url}
