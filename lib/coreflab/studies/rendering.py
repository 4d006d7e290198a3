"""An executed notebook as a web page, since the MLflow UI shows a notebook as raw JSON."""

import threading
from functools import cache
from importlib.metadata import files
from pathlib import Path
from typing import Any

_ONE_AT_A_TIME = threading.Lock()


@cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    # nbconvert seeks its templates in this environment, though it may be installed in another.
    pages = (file for file in files("nbconvert") or () if file.match("templates/lab/conf.json"))
    folders = [str(Path(file.locate()).resolve().parents[1]) for file in pages]
    # Without these addresses the page loads no script from the internet.
    return HTMLExporter(
        extra_template_basedirs=folders,
        extra_template_paths=folders,
        mathjax_url="",
        require_js_url="",
        mermaid_js_url="",
        jquery_url="",
    )


def write_html(notebook: Path) -> Path:
    """Write the page beside the notebook, and give its path."""
    with _ONE_AT_A_TIME:
        html, _ = _exporter().from_filename(str(notebook))
    page = notebook.with_suffix(".html")
    page.write_text(html, encoding="utf-8")
    return page
