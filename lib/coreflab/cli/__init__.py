"""The `coreflab` command. Its modules parse arguments, and import the work only when called."""

import gc
import io
import sys
import warnings
from typing import Any

import typer

from coreflab.cli import corpus, init, new, resolve, runs, score, servers, studies
from coreflab.errors import CoreflabError, CoreflabWarning

app = typer.Typer(
    help="Cross-document event and entity coreference: for your documents, and in tracked studies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


app.command()(resolve.resolve)
app.command()(init.init)
app.command()(new.new)
app.command()(studies.run)
app.command()(studies.rerun)
app.command()(studies.report)
app.command()(servers.ui)
app.command()(servers.lab)
app.add_typer(runs.app, name="runs")
app.command()(corpus.inspect)
app.command()(corpus.convert)
app.command()(score.score)
app.command()(score.compare)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    prefix = "Warning" if issubclass(category, CoreflabWarning) else category.__name__
    print(f"{prefix}: {message}", file=sys.stderr)


def main() -> None:
    """Run the command line; a `CoreflabError` becomes one message and exit status 1."""
    # Python's default looks for garbage so often that it takes a sixth of a short command's time.
    gc.set_threshold(100_000)
    warnings.showwarning = _show_warning
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a user's text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except CoreflabError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # or the libraries' objects would be searched once more, on the way out
