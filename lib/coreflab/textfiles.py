"""Reading a study or a file of runs, however an editor has saved it."""

from pathlib import Path

from coreflab.corpus.io.encodings import guess_encoding, unix_line_ends
from coreflab.errors import CoreflabError


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line ends and no byte-order mark."""
    try:
        data = path.read_bytes()
        return unix_line_ends(data.decode(guess_encoding(data)))
    except OSError as error:
        raise CoreflabError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CoreflabError(
            f"{path} is not text: byte {error.start:,} is invalid. Save it as UTF-8."
        ) from error
