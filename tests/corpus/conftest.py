import re
import warnings
from collections import defaultdict
from pathlib import Path

import pytest

from coreflab.corpus import read_corpus
from coreflab.errors import CoreflabError

PAGE = Path(__file__).parents[2] / "docs" / "formats.md"


@pytest.fixture(scope="session")
def examples():
    """The example files on the formats page, by name."""
    page = PAGE.read_text(encoding="utf-8")
    return dict(re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL))


@pytest.fixture
def save(tmp_path):
    """Write text or bytes under a name, and give back the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(save):
    """Read content as a file, and fail on any warning."""

    def run(name, content, **options):
        with warnings.catch_warnings(action="error", category=UserWarning):
            return read_corpus(save(name, content), **options)

    return run


@pytest.fixture
def refusal(save):
    """The message with which a file is refused."""

    def run(name, content, **options):
        with pytest.raises(CoreflabError) as caught:
            read_corpus(save(name, content), **options)
        return str(caught.value)

    return run


@pytest.fixture(scope="session")
def chains():
    """A corpus's chains as sorted lists of their mentions' words, whatever they are called."""

    def find(corpus):
        found = defaultdict(list)
        for number, item in enumerate(corpus.mentions()):
            found[item.mention.kind, item.mention.chain or number].append(item.text)
        return sorted(found.values())

    return find
