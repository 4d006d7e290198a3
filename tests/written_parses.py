"""Sentences with their dependency parses written out, so that no test needs a trained parser."""

import re

import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from coreflab.corpus import Corpus, Document, Mention

_PARTS_OF_SPEECH = {"N": "NOUN", "V": "VERB"}
_TYPES = {"Oslo": "LOC_GEO", "Moss": "GPE", "Monday": "TIME_DATE"}


def parsed(text):
    """The mentions and the parse of `word/TAG/label/head ...`, with heads counted from 0.

    `[entities]` and `{events}` are bracketed around their words.
    """
    tokens = [token.split("/") for token in text.split()]
    marked, tags, labels, heads = map(list, zip(*tokens, strict=True))
    parse = Doc(
        Vocab(),
        words=[word.strip("[]{}") for word in marked],
        tags=tags,
        pos=[_PARTS_OF_SPEECH.get(tag[0], "X") for tag in tags],
        deps=labels,
        heads=list(map(int, heads)),
    )
    mentions = []
    for number, match in enumerate(re.finditer(r"[\[{](.+?)[\]}]", " ".join(marked))):
        span = match.start() - 2 * number, match.end() - 2 * number - 2
        kind = "event" if match[0].startswith("{") else "entity"
        mentions.append(Mention((span,), kind, type=_TYPES.get(match[1].split()[-1])))
    document = Document("d", parse.text, tuple(mentions))
    return Corpus("c", (document,)).mentions(), {parse.text: parse}


def write_parser(folder):
    """A real spaCy pipeline whose tiny parser is untrained."""
    pipeline = spacy.blank("en")
    parser = pipeline.add_pipe("parser")
    for label in ("nsubj", "dobj"):
        parser.add_label(label)
    pipeline.initialize()
    pipeline.meta.update(name="toy", version="1.0")
    pipeline.to_disk(folder)
    return str(folder)
