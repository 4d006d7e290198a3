"""CAT XML, as ECB+ and MEANTIME use it: tokens, markables anchored to them, and relations.

- Tags that start with `ACTION`, `NEG_` or `EVENT` are events. The tag is the mention's `type`, and
  an unlinked mention is a singleton.
- `INTRA_DOC_COREF`, and `REFERS_TO` without an `instance_id`, hold inside their document.
- ECB+'s table of validated sentences lies in or beside its zip or folder. Documents keep their
  whole text, but six have no validated mention and are left out. `topic` is the subtopic
  (`36ecbplus`), `coarse_topic` is its number, and the split is the standard one.
- English MEANTIME is read from `intra_cross-doc_annotation`, with its four folders as topics.
  Times, values and signals are not mentions.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse, groupby
from operator import itemgetter
from typing import NamedTuple

from lxml import etree

from coreflab.corpus import ecbplus
from coreflab.corpus.documents import Document, Kind, Mention, Span
from coreflab.corpus.io.labels import SPLITS
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Reading, local_chain
from coreflab.corpus.io.sources import SourceFile

_NOT_MENTIONS = frozenset({"TIMEX3", "VALUE", "SIGNAL", "C-SIGNAL"})
_MEANTIME_LAYER = "intra_cross-doc_annotation"
_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]*encoding=.(?!utf)", re.IGNORECASE)


class _Parsed(NamedTuple):
    """A document, and its sentences by their numbers in the file."""

    document: Document
    sentences: dict[str, Span | None]


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    of_ecbplus = [file for file in files if ecbplus.is_document(file)]
    if len(of_ecbplus) > len(files) / 2:
        for file in filterfalse(ecbplus.is_document, files):
            reading.problems.note(
                file.label, "Files left out because they are not named as in ECB+"
            )
        _read_ecbplus(of_ecbplus, reading)
        return
    # MEANTIME's download holds every document twice, and only one copy links across documents.
    layer = [file for file in files if _MEANTIME_LAYER in file.name.parts]
    if layer:
        reading.remarks[f"files outside {_MEANTIME_LAYER} left out"] += len(files) - len(layer)
    files = layer or files
    in_topic_folders = len({file.name.parent for file in files}) > 1
    for file in reading.each(files):
        if parsed := _parse(file, reading):
            folder = file.name.parent.name
            topic = folder if in_topic_folders and folder.lower() not in SPLITS else None
            reading.add(replace(parsed.document, topic=topic or None), file.label)


def _read_ecbplus(files: Sequence[SourceFile], reading: Reading) -> None:
    reading.name = ecbplus.NAME
    validated = ecbplus.validated_sentences(reading)
    for file in reading.each(sorted(files, key=ecbplus.order)):
        if file.name.stem not in validated:
            reading.remarks["documents without a validated sentence left out"] += 1
        elif parsed := _parse(file, reading):
            ranges = [parsed.sentences.get(number) for number in validated[file.name.stem]]
            document = ecbplus.keep_validated(
                parsed.document, sorted(filter(None, ranges)), reading
            )
            reading.add(ecbplus.with_topic_and_split(document), file.label)


def _root(file: SourceFile, reading: Reading) -> etree._Element | None:
    data, encoding = file.data(), None
    if not _DECLARED_ENCODING.match(data):
        data, encoding = file.text(reading.problems).lstrip().encode(), "utf-8"
    if (declaration := data.find(b"<!ENTITY")) >= 0:
        reading.problems.error(
            file.at(data.count(b"\n", 0, declaration) + 1),
            "the file declares XML entities, which are never expanded. Write their text in place.",
        )
        return None
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
        collect_ids=False,
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+$", "", error.msg).strip()
        reading.problems.error(
            file.at(error.lineno or 1),
            f"not well-formed XML ({cause}). Mend it; if the file is cut short, copy it again.",
        )
        return None
    if root.tag != "Document":
        reading.problems.error(file.label, f"<{root.tag}> is not the <Document> of CAT XML.")
        return None
    for entity in root.iter(etree.Entity):
        reading.problems.error(
            file.at(entity.getparent().sourceline),
            f"the XML entity {entity.text} is never expanded. Write its text in place.",
        )
        return None
    return root


def _cross_document_id(relation: etree._Element, target_instance: str | None) -> str | None:
    if relation.tag == "INTRA_DOC_COREF":
        return None
    note = relation.get("note") if relation.tag == "CROSS_DOC_COREF" else None
    return note or target_instance


def _chains(root: etree._Element, file: SourceFile, reading: Reading) -> dict[str, str]:
    """The chain of each markable that has one. Of two, the last counts."""
    document_id = file.name.stem
    instances = {m.get("m_id"): m.get("instance_id") for m in root.iterfind("Markables/*")}
    anchored = set(root.xpath("Markables/*[token_anchor]/@m_id", smart_strings=False))
    chains: dict[str, str] = {}
    for relation in root.iterfind("Relations/*"):
        if relation.tag not in ("CROSS_DOC_COREF", "INTRA_DOC_COREF", "REFERS_TO"):
            continue
        ends = [(end.tag, end.get("m_id")) for end in relation]
        target = next((m_id for tag, m_id in ends if tag == "target"), None)
        if shared := _cross_document_id(relation, instances.get(target)):
            chain = reading.chain(document_id, shared)
        else:
            own = f"m{target}" if target else f"r{relation.get('r_id')}"
            chain = local_chain(document_id, own)
        for tag, m_id in ends:
            if tag == "source" and m_id not in instances:
                reading.problems.note(
                    file.at(relation.sourceline), "Links from a markable that does not exist"
                )
            elif m_id in anchored:
                if chains.get(m_id, chain) != chain:
                    reading.remarks["mentions in two chains, put in the last"] += 1
                chains[m_id] = chain
    return chains


def _parse(file: SourceFile, reading: Reading) -> _Parsed | None:
    root = _root(file, reading)
    if root is None:
        return None
    tokens = root.findall("token")
    index = {token.get("t_id"): position for position, token in enumerate(tokens)}
    if len(index) < len(tokens):
        first = next(t for position, t in enumerate(tokens) if index[t.get("t_id")] != position)
        reading.problems.error(
            file.at(first.sourceline), "this token's t_id is missing or used again. Renumber it."
        )
        return None
    words = [(token.get("sentence"), token.text or "") for token in tokens]
    sentences = [(n, [word for _, word in run]) for n, run in groupby(words, itemgetter(0))]
    layout = Layout.of(sentence for _, sentence in sentences)

    chains = _chains(root, file, reading)
    mentions = []
    for markable in root.iterfind("Markables/*"):
        tag, m_id = markable.tag, markable.get("m_id")
        anchors = [anchor.get("t_id") for anchor in markable if anchor.tag == "token_anchor"]
        if tag in _NOT_MENTIONS or not (anchors or tag.endswith("_MENTION")):
            continue  # without anchors, a markable describes an instance
        if unknown := [anchor for anchor in anchors if anchor not in index]:
            reading.problems.error(
                file.at(markable.sourceline),
                f"the markable is anchored to token {quote(unknown[0])}, which does not exist. "
                "Mend the t_id.",
            )
        elif spans := layout.spans(index[anchor] for anchor in anchors):
            kind: Kind = "event" if tag.startswith(("ACTION", "NEG_", "EVENT")) else "entity"
            chain = chains.get(m_id) or local_chain(file.name.stem, f"m{m_id}")
            mentions.append(Mention(spans, kind, chain, id=m_id, type=tag))
        else:
            reading.remarks["mentions without a word left out"] += 1
    numbered = {n: span for (n, _), span in zip(sentences, layout.sentences, strict=True)}
    return _Parsed(layout.document(file.name.stem, mentions), numbered)
