"""From documents to chains in one call."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from coreflab.corpus.documents import Corpus, Decision, Document, Ruling
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.models.scorers import MentionScorer
from coreflab.resolve.collection.adding import added_to
from coreflab.resolve.collection.languages import assign_languages, labelled
from coreflab.resolve.collection.sources import Source, as_corpus
from coreflab.resolve.collection.topics import Topics, with_stories_only
from coreflab.resolve.format1 import Format1Resolver
from coreflab.resolve.link.own import thresholds_of
from coreflab.resolve.loading import SHIPPED, AnyResolver, choose_resolver
from coreflab.resolve.options import Given, Options
from coreflab.resolve.pipeline import resolve_documents
from coreflab.resolve.read.cache import article_cache
from coreflab.resolve.resolution import Placement, Resolution
from coreflab.resolve.review.corrections import applied, corrections_of, with_decisions
from coreflab.resolve.review.edits import edits_of, report_idle_edits, with_edits
from coreflab.resolve.review.moves import moves_of, with_moves
from coreflab.resolve.review.rows import MarkedRow, read_rows


def resolve(
    source: Source,
    *,
    model: str | Path | AnyResolver | None = None,
    linker: MentionScorer | None = None,
    fast: bool = False,
    language: str | None = None,
    encoder: str | Path | None = None,
    given: Given = "keep",
    topics: Topics = "auto",
    detect: bool = True,
    link_names: bool = True,
    add_to: str | Path | Corpus | None = None,
    corrections: str | Path | Sequence[str | Path] | None = None,
    cache: bool | str | Path = True,
    scheduler: str | None = None,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
) -> Resolution:
    """Give every event and entity mention a chain.

    `source` is a file, folder or zip in any format, a DataFrame of articles, a list of texts, a
    mapping from ids to texts, or a corpus. Marked mentions are kept exactly. With `detect`, they
    are found in the documents that have none. For a table of articles, `columns` names columns, as
    in `{"text": "body"}`, and `dayfirst` says how to read a date such as 03/04/2019.

    English and Dutch articles each go to their own model, and others are left `unresolved`.
    `language` says which one all are in, and `fast` takes the small English model.
    `model` is a training run in the store, by its id, or that run's weights file, or
    `version1` or `version1-fast`. `encoder` is a folder with the model's encoder, for when the hub
    or the folder that training used is out of reach.

    A `linker` of your own takes the place of the model's, with its thresholds. The model still
    finds the mentions, the stories and the entity chains inside each article. The chains then have
    no confidence.

    Chains that are `given` keep their ids and stay apart (`keep`), may merge unless they share a
    document (`across`), may all merge (`merge`), or are dropped (`ignore`).

    Only the documents of one topic are compared. `topics` are `given` by the documents,
    `predicted` from the text, or `none`, which compares all. With `auto`, they are given in a
    corpus that has mentions, and predicted in any other. With `link_names`, named people,
    organisations and places are then joined across topics.

    `add_to` is an earlier result, whose documents, stories and chains all stay. `corrections` are
    one or more marked files: suggestions with a `decision`, articles with a `new_story`, or events
    with a `new_label`, `new_date` or `new_role`. Those decisions are stored in the result's
    corpus, and hold whenever it is resolved again or added to. With
    `cache`, an interrupted call resumes. If it is the path of the collection that the result will
    be written to, the cache stays beside that. `scheduler` is the address of a Dask cluster that
    reads the articles and, without a `linker`, links the stories. A model of format version 1 has
    none of these four, and links no names.
    """
    if linker is not None:
        thresholds_of(linker)  # refuse it before the work
    options = Options(given, topics, detect, link_names, scheduler=scheduler, linker=linker)
    corpus = as_corpus(source, columns=columns, dayfirst=dayfirst)
    marked = [corrections] if isinstance(corrections, str | Path) else corrections or []
    request = Request.of(corpus, options, add_to=add_to, corrections=marked, dayfirst=dayfirst)
    files = [Path(each) for each in (source, add_to) if isinstance(each, str | Path)]
    collection = Path(cache) if isinstance(cache, str | Path) else None
    with request.cached(bool(cache), collection=collection, earlier=files) as ready:
        return ready.run(model=model, fast=fast, language=language, encoder=encoder)


@dataclass(frozen=True)
class Request:
    """All the documents and decisions that a result will hold, before any model has read them."""

    corpus: Corpus
    options: Options
    marked_rows: list[MarkedRow]
    stored: list[Ruling]  # those of the input, which the rows may overrule

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        options: Options,
        *,
        add_to: str | Path | Corpus | None,
        corrections: Sequence[str | Path],
        dayfirst: bool | None,
    ) -> Self:
        check_choice("given", options.given, Given)
        check_choice("topics", options.topics, Topics)
        if add_to is not None and options.given in ("across", "merge"):
            raise CoreflabError(
                f"`--add-to` keeps every earlier chain, so leave out `--given {options.given}`."
            )
        corpus = with_stories_only(corpus, options.topics)
        earlier = Corpus("none", ()) if add_to is None else as_corpus(add_to)
        texts = {document.text for document in corpus.documents}
        # One that was passed over, and is given again, gets another try.
        earlier_ids = {d.id for d in earlier.documents if not (d.unresolved and d.text in texts)}
        if add_to is not None:
            corpus = added_to(earlier, corpus)
        if options.given == "ignore":
            documents = (d if d.id in earlier_ids else _without_chains(d) for d in corpus.documents)
            corpus = replace(corpus, documents=tuple(documents))
        rows = [row for path in corrections for row in read_rows(path)]
        stored = corpus.rulings()
        corpus = with_moves(corpus, moves_of(corpus, rows))
        corpus = with_edits(corpus, edits_of(corpus, rows, dayfirst=dayfirst))
        options = replace(options, earlier=earlier_ids, corrections=corrections_of(corpus, rows))
        if add_to is None and not corrections:
            _warn_if_nothing_can_change(corpus, options)
        return cls(with_decisions(corpus, options.corrections), options, rows, stored)

    @contextmanager
    def cached(
        self, is_wanted: bool, *, collection: Path | None = None, earlier: Sequence[Path]
    ) -> Iterator[Self]:
        """The request with its cache, as `article_cache` describes it."""
        with article_cache(self.corpus, collection=collection, earlier=earlier) as cache:
            yield replace(self, options=replace(self.options, cache=cache if is_wanted else None))

    def run(
        self,
        *,
        model: str | Path | AnyResolver | None,
        fast: bool,
        language: str | None,
        encoder: str | Path | None,
    ) -> Resolution:
        """Resolve the documents of each language with its model."""
        options, models = self.options, {}
        if model is not None or language or encoder:
            chosen = choose_resolver(model, fast=fast, language=language, encoder=encoder)
            models[chosen.settings.language] = chosen
        readable = list(models) if model is not None or encoder else list(SHIPPED)
        documents = self.corpus.documents
        languages = assign_languages(documents, readable, stated=language, earlier=options.earlier)
        corpus = replace(self.corpus, documents=tuple(labelled(documents, languages, readable)))
        result = Resolution(corpus, self.marked_rows)
        for name in readable:
            if own := [document for document in corpus.documents if languages[document.id] == name]:
                is_fast = fast and name == "en"  # the Dutch model is small already
                resolver = models.get(name) or choose_resolver(None, fast=is_fast, language=name)
                kept = {d.id: d.move.name for d in own if d.move and d.move.name}
                kept |= {d.id: story for d in own if (story := options.story(d))}
                placement = _place(own, resolver, options)
                result._add(placement, kept_stories=kept, earlier=options.earlier)
        result._follow_moves()
        report_idle_edits(result.corpus)
        # A stored decision is kept even where this run cannot apply it.
        stored = {ruling.pair for ruling in self.stored if isinstance(ruling, Decision)}
        done = set(applied(options.corrections, result.corpus))
        decisions = [each for each in options.corrections if each in done or each.pair in stored]
        result.corpus = with_decisions(result.corpus, decisions)
        return result


def _place(documents: Sequence[Document], resolver: AnyResolver, options: Options) -> Placement:
    kinds = {mention.kind for document in documents for mention in document.mentions}
    for kind in kinds - set(resolver.settings.kinds):
        warn(f"The model was trained on no {kind}, and treats those as the other kind.")
    if isinstance(resolver, Format1Resolver):
        if options.linker is not None:
            raise CoreflabError("A model of format version 1 takes no `linker`. Leave out `model`.")
        return resolver.resolve(documents, options)
    return resolve_documents(documents, resolver, options)


def _warn_if_nothing_can_change(corpus: Corpus, options: Options) -> None:
    chains = [item.mention.chain for item in corpus.mentions()]
    has_plain_text = any(map(options.needs_mentions, corpus.documents))
    if chains and None not in chains and not has_plain_text and options.given == "keep":
        warn(
            "Every mention has a chain already, and given chains stay apart, so nothing changes. "
            "Use `--given across` to join those of different documents, `--given merge` to let "
            "any two merge, or `--given ignore` to start afresh."
        )


def _without_chains(document: Document) -> Document:
    mentions = (replace(mention, chain=None, confidence=None) for mention in document.mentions)
    return replace(document, mentions=tuple(mentions))
