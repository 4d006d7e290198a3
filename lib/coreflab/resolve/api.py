"""From documents to chains in one call."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from coreflab.clustering.topics import predict_topics
from coreflab.corpus import Corpus, Document
from coreflab.corpus.tokens import tokenise_corpus
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.resolve.choosing import ARTIFACT, WEIGHTS, AnyResolver, choose_resolver
from coreflab.resolve.collection import Options, resolve_collection
from coreflab.resolve.corrections import read_corrections
from coreflab.resolve.growing import added_to
from coreflab.resolve.languages import warn_of_other_languages
from coreflab.resolve.model import Resolver
from coreflab.resolve.resolution import Given, Resolution
from coreflab.resolve.sources import Source, as_corpus
from coreflab.resolve.topics import Topics, stated_topics, tied_by_given_events

__all__ = ["ARTIFACT", "WEIGHTS", "Topics", "resolve"]


def resolve(
    source: Source,
    *,
    model: str | Path | AnyResolver | None = None,
    fast: bool = False,
    language: str | None = None,
    encoder: str | Path | None = None,
    given: Given = "keep",
    topics: Topics = "auto",
    detect: bool = True,
    link_names: bool = True,
    add_to: str | Path | Corpus | None = None,
    corrections: str | Path | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
) -> Resolution:
    """Give every event and entity mention a chain.

    `source` is a file, folder or zip in any format, a DataFrame of articles, a list of texts, a
    mapping from ids to texts, or a corpus. Marked mentions are kept exactly. With `detect`, they
    are found in the documents that have none. For a table of articles, `columns` names columns, as
    in `{"text": "body"}`, and `dayfirst` says how to read a date such as 03/04/2019.

    The default model is for English news, `fast` takes its small sibling, and `language="nl"` the
    Dutch one. `model` is a training run in the store, by its id, or that run's weights file, or
    `version1` or `version1-fast`. `encoder` is a folder with the model's encoder, for when the hub
    or the folder that training used is out of reach.

    Chains that are `given` keep their ids and stay apart (`keep`), may merge unless they share a
    document (`across`), may all merge (`merge`), or are dropped (`ignore`).

    Only the documents of one topic are compared. `topics` are the documents' own if all have one
    (`auto`), `predicted` from the text, or `none`, which compares all. With `link_names`, named
    people, organisations and places are then joined across topics.

    `add_to` is an earlier result, whose documents, stories and chains all stay. `corrections` is a
    file of `write_suggestions` in which rows were marked `same` or `different`. With `cache`, what
    was read of each article is kept on disk for later runs. `scheduler` is the address of a Dask
    cluster that does the reading. A model of format version 1 has none of these four, and links no
    names.
    """
    check_choice("given", given, Given)
    check_choice("topics", topics, Topics)
    if add_to is not None and given in ("across", "merge"):
        raise CoreflabError(
            f"`--add-to` keeps every earlier chain, so leave out `--given {given}`."
        )
    new = corpus = as_corpus(source, columns=columns, dayfirst=dayfirst)
    if given == "ignore":
        corpus = replace(corpus, documents=tuple(map(_without_chains, corpus.documents)))
    earlier = Corpus("none", ()) if add_to is None else as_corpus(add_to)
    if add_to is not None:
        corpus = added_to(earlier, corpus)
    options = Options(
        given=given,
        topics=topics,
        detect=detect,
        link_names=link_names,
        corrections=read_corrections(corrections) if corrections else (),
        earlier={document.id for document in earlier.documents},
        cache=cache,
        scheduler=scheduler,
    )
    resolver = choose_resolver(model, fast=fast, language=language, encoder=encoder)
    warn_of_other_languages(new.documents, resolver.settings.language)
    for kind in {item.mention.kind for item in corpus.mentions()} - set(resolver.settings.kinds):
        warn(f"The model was trained on no {kind}, and treats those as the other kind.")
    if add_to is None and not corrections:
        _warn_if_nothing_can_change(corpus, options)
    if not isinstance(resolver, Resolver):
        return resolve_collection(corpus, resolver, options)
    if add_to is not None or corrections or scheduler:
        raise CoreflabError(
            "`--add-to`, `--corrections` and `--scheduler` need a model that reads each article "
            "on its own, and this one has format version 1. Leave out `--model`."
        )
    return _resolve_with_version1(corpus, resolver, options)


def _resolve_with_version1(corpus: Corpus, resolver: Resolver, options: Options) -> Resolution:
    language = resolver.settings.language
    documents = tokenise_corpus(corpus, language=language).documents
    plain = {n for n, document in enumerate(documents) if options.detect and _is_plain(document)}
    numbers = stated_topics(documents, options.topics)
    if numbers is None:
        numbers = tied_by_given_events(documents, predict_topics(documents, language=language))
    mentions, scores = resolver.score_documents(documents, numbers, plain=plain)
    if all(document.topic is None for document in documents):
        named = zip(corpus.documents, numbers, strict=True)
        corpus = replace(corpus, documents=tuple(replace(d, topic=f"t{n + 1}") for d, n in named))
    return Resolution(corpus, mentions, scores, resolver.thresholds(mentions), mode=options.given)


def _warn_if_nothing_can_change(corpus: Corpus, options: Options) -> None:
    chains = [item.mention.chain for item in corpus.mentions()]
    has_plain_text = options.detect and any(map(_is_plain, corpus.documents))
    if chains and None not in chains and not has_plain_text and options.given == "keep":
        warn(
            "Every mention has a chain already, and given chains stay apart, so nothing changes. "
            "Use `--given across` to join those of different documents, `--given merge` to let "
            "any two merge, or `--given ignore` to start afresh."
        )


def _is_plain(document: Document) -> bool:
    return not document.mentions and not document.annotated


def _without_chains(document: Document) -> Document:
    mentions = (replace(mention, chain=None, confidence=None) for mention in document.mentions)
    return replace(document, mentions=tuple(mentions))
