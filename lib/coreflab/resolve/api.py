"""From documents to chains in one call."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from coreflab.arrays import Indices
from coreflab.clustering.chains import components
from coreflab.clustering.topics import predict_topics
from coreflab.corpus import Document
from coreflab.corpus.tokens import tokenise_corpus
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.resolve.model import Resolver
from coreflab.resolve.resolution import Given, Resolution
from coreflab.resolve.sources import Source, as_corpus
from coreflab.workspace import Workspace

Topics = Literal["auto", "predicted", "none"]

WEIGHTS = Path(__file__).parent / "weights"
ARTIFACT = "weights.safetensors"


def resolve(
    source: Source,
    *,
    model: str | Path | Resolver | None = None,
    fast: bool = False,
    encoder: str | Path | None = None,
    given: Given = "keep",
    topics: Topics = "auto",
    detect: bool = True,
) -> Resolution:
    """Give every event and entity mention a chain.

    `source` is a file, folder or zip in any format, a mapping from ids to texts, or a corpus.
    Marked mentions are kept exactly. With `detect`, they are found in the documents that have none.

    `model` is a run of `10_resolve` in the store, by its id, or that run's weights file. The
    default is for English news, and `fast` takes its small sibling. `encoder` is a folder with the
    model's encoder, for when the hub or the folder that training used is out of reach.

    Chains that are `given` keep their ids and stay apart (`keep`), may merge unless they share a
    document (`across`), may all merge (`merge`), or are dropped (`ignore`).

    Only the documents of one topic are compared. `topics` are the documents' own if all have one
    (`auto`), `predicted` from the text, or `none`, which compares all.
    """
    check_choice("given", given, Given)
    check_choice("topics", topics, Topics)
    corpus = as_corpus(source)
    if given == "ignore":
        corpus = replace(corpus, documents=tuple(map(_without_chains, corpus.documents)))
    if fast and model is not None:
        raise CoreflabError("`--fast` chooses a model, and so does `--model`. Give one of them.")
    resolver = model
    if not isinstance(resolver, Resolver):
        resolver = Resolver.load(_weights(resolver, fast), encoder=encoder)
    settings = resolver.settings
    documents = tokenise_corpus(corpus, language=settings.language).documents
    plain = {n for n, d in enumerate(documents) if detect and not d.mentions and not d.annotated}
    marked = [item.mention for item in corpus.mentions()]
    for kind in {mention.kind for mention in marked} - set(settings.kinds):
        warn(f"The model was trained on no {kind}, and treats those as the other kind.")
    if marked and not plain and given == "keep" and all(m.chain is not None for m in marked):
        warn(
            "Every mention has a chain already, and given chains stay apart, so nothing changes. "
            "Use `--given across` to join those of different documents, `--given merge` to let "
            "any two merge, or `--given ignore` to start afresh."
        )
    numbers = _topics(documents, topics, settings.language)
    mentions, scores = resolver.score_documents(documents, numbers, plain=plain)
    if all(document.topic is None for document in documents):
        named = zip(corpus.documents, numbers, strict=True)
        corpus = replace(corpus, documents=tuple(replace(d, topic=f"t{n + 1}") for d, n in named))
    thresholds = resolver.thresholds(mentions)
    return Resolution(corpus, mentions, scores, thresholds, mode=given)


def _without_chains(document: Document) -> Document:
    mentions = (replace(mention, chain=None, confidence=None) for mention in document.mentions)
    return replace(document, mentions=tuple(mentions))


def _weights(model: str | Path | None, fast: bool) -> Path:
    if model is None:
        return WEIGHTS / f"{'fast' if fast else 'best'}.safetensors"
    if (path := Path(model).expanduser()).is_file():
        return path
    if not re.fullmatch(r"[0-9a-f]{32}", str(model)):
        raise CoreflabError(
            f"The model {str(model)!r} is neither a file nor a run's id, which has 32 hex digits. "
            "`coreflab ui` shows the runs."
        )
    from coreflab.tracking import Store  # MLflow is slow to import, and only this needs it

    Workspace.find().require_store()
    store = Store()
    record = store.run(str(model))
    if record.params.get("model") != "resolver":
        raise CoreflabError(
            f"Run {model} is one of {record.params.get('notebook')}, and only those of 10_resolve "
            "can resolve new documents."
        )
    return store.artifact(record, ARTIFACT)


def _topics(documents: Sequence[Document], source: Topics, language: str) -> Indices:
    if source == "none":
        return np.zeros(len(documents), np.int64)
    labels = [document.topic for document in documents]
    if source == "auto" and None not in labels:
        return np.unique(np.array(labels), return_inverse=True)[1]
    if source == "auto" and any(labels):
        warn(f"{labels.count(None)} documents have no topic, so all topics are predicted.")
    # Documents that share a given event are on one topic, whatever their wording.
    predicted, first = predict_topics(documents, language=language), dict[str, int]()
    ties = [
        (topic, first.setdefault(mention.chain, topic))
        for document, topic in zip(documents, predicted, strict=True)
        for mention in document.mentions
        if mention.kind == "event" and mention.chain is not None
    ]
    return components(np.array(ties, np.int64).reshape(-1, 2), len(documents))[predicted]
