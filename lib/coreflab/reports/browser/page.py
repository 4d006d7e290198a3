"""The page put together from its template, its style sheet, its scripts and a corpus."""

import hashlib
import json
import operator
import re
from base64 import b64encode
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from coreflab.atomic import write_text
from coreflab.corpus import Corpus
from coreflab.replacing import NOT_OURS, lost_articles
from coreflab.reports.browser.data import page_data

_SCRIPTS = (
    *("elements", "dates", "search", "model", "text", "mentions"),
    *("stories", "names", "chains", "documents", "errors"),
    *("address", "app"),
)
"""They become one module, in this order, so each sees the names of the others."""

_DATA = re.compile(r'<script id="data" type="application/json">([^<]*)</script>')


def browser_page(response: Corpus, *, key: Corpus | None = None) -> str:
    """The response's stories and chains as a self-contained page, titled by the response's name.

    With a key it opens on the chains, and shows wrong and missing links. Mentions are matched on
    their document, spans and kind; one that the key lacks, or gives no chain, is not judged.
    """
    data = json.dumps(
        page_data(response, key), ensure_ascii=False, separators=(",", ":"), default=operator.index
    )
    style, script = _source("page.css"), "\n".join(_source(f"{name}.js") for name in _SCRIPTS)
    page = Template(_source("page.html")).substitute(
        title=escape(response.name),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        data=data.replace("<", r"\u003c"),  # nothing else can end the element that holds it
    )
    # UTF-8 cannot hold half a surrogate pair. Its escape is the same character in JSON.
    return page.encode(errors="backslashreplace").decode()


def write_browser(response: Corpus, path: str | Path, *, key: Corpus | None = None) -> None:
    """Write `browser_page` to a file, whole or not at all."""
    write_text(Path(path), browser_page(response, key=key))


def page_loss(path: Path, response: Corpus) -> str | None:
    """For `replacing.protect`. A page may be the only place that holds an article's text."""
    found = _DATA.search(path.read_text(encoding="utf-8"))
    data = json.loads(found[1]) if found else None
    if not isinstance(data, dict) or "keyChains" not in data:
        return NOT_OURS
    texts = {document.text for document in response.documents}
    return lost_articles(sum(document["text"] not in texts for document in data["documents"]))


@dataclass(frozen=True)
class BrowserFrame:
    """The page as a notebook's output. The sandbox keeps it and the notebook apart."""

    page: str = field(repr=False)
    has_links: bool = False
    """Whether the page links to its articles' sources, which open in tabs of their own."""

    def _repr_html_(self) -> str:
        # Single quotes, because the page's JSON is full of double ones.
        quoted = escape(self.page, quote=False).replace("'", "&#39;")
        popups = " allow-popups allow-popups-to-escape-sandbox" if self.has_links else ""
        return (
            f'<iframe title="Chain browser" sandbox="allow-scripts{popups}" '
            'style="box-sizing: border-box; width: 100%; height: 720px; border: 1px solid #8886" '
            f"srcdoc='{quoted}'></iframe>"
        )


def show_browser(response: Corpus, *, key: Corpus | None = None) -> BrowserFrame:
    """`browser_page` for a notebook to display."""
    return BrowserFrame(browser_page(response, key=key), any(d.url for d in response.documents))


def _source(name: str) -> str:
    return files("coreflab.reports.browser").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
