// The documents view: a list of documents, one document's text, and the mention selected in it.

const BLOCK = 4000; // characters. A block gets its highlights only when it is about to be seen.
const SETTLING_FRAMES = 10;
const LONG_TEXT = 10; // blocks. In a longer text, the browser lays out only those near the screen.

const foundIn = (doc) => doc.mentions.filter((mention) => mention.chain).length;

function findDocuments({ q }) {
  const pattern = searchPattern(q);
  const matches = ({ id, title, topic, text }) =>
    isId(q, topic) || [id, title ?? "", text].some((words) => pattern.test(words));
  return pattern ? corpus.documents.filter(matches) : corpus.documents;
}

function documentRow(doc, { pattern }) {
  const hit = pattern && hitIn(doc, pattern);
  const preview = hit?.spans
    ? hitInContext(hit, CONTEXT_IN_A_ROW)
    : doc.text.slice(0, characterStart(doc.text, 120));
  return listRow(
    doc,
    element("bdi.name", doc.name),
    element("bdi.others", preview),
    element("span.notes", documentFacts(doc)),
  );
}

function documentFacts(doc) {
  const wrong = doc.mentions.filter((mention) => mention.isWrong).length;
  return [
    dateRange([doc]),
    doc.unresolved
      ? element("span.tag", `unresolved: ${doc.unresolved}`)
      : element("span", count(foundIn(doc), "mention")),
    doc.topic !== null && element("span", "topic ", element("bdi", doc.topic)),
    wrong && wrongTag(`${number(wrong)} wrong`),
  ];
}

/** The text in blocks that end with a line if they can, and else with a sentence or a word. */
function blocksOf(text) {
  const blocks = [];
  for (let start = 0; start < text.length; start = blocks.at(-1)[1]) {
    const ahead = text.slice(start + BLOCK, start + 2 * BLOCK);
    const stop = ahead.length === BLOCK && ["\n", ". ", " "].find((s) => ahead.includes(s));
    const length = BLOCK + (stop ? ahead.indexOf(stop) + stop.length : BLOCK);
    blocks.push([start, Math.min(text.length, characterStart(text, start + length))]);
  }
  return blocks;
}

/** Cuts a block wherever a mention or a search hit begins or ends: `{text, mentions, isHit}`. */
function* piecesOf(text, [start, end], mentions, pattern) {
  const changes = [{ offset: end, owner: null, opens: false }];
  function add(owner, left, right) {
    const [from, to] = [Math.max(left, start), Math.min(right, end)];
    if (from >= to) return;
    changes.push({ offset: from, owner, opens: true }, { offset: to, owner, opens: false });
  }
  for (const mention of mentions) {
    if (mention.start >= end || mention.end <= start) continue;
    for (const span of mention.spans) add(mention, ...span);
  }
  for (const hit of pattern ? text.slice(start, end).matchAll(pattern) : []) {
    add(pattern, start + hit.index, start + hit.index + hit[0].length);
  }
  changes.sort((a, b) => a.offset - b.offset || a.opens - b.opens); // closing before opening
  const open = new Set();
  let position = start;
  for (const { offset, owner, opens } of changes) {
    if (offset > position) {
      const covering = [...open].filter((other) => other !== pattern);
      yield { text: text.slice(position, offset), mentions: covering, isHit: open.has(pattern) };
    }
    position = offset;
    if (opens) open.add(owner);
    else open.delete(owner);
  }
}

/** A document's whole text. A piece under several mentions links to the shortest of them. */
class DocumentText {
  #covering = new Map(); // from a piece's element to the mentions that it is part of
  #selected = null;
  #opened = false;
  #frame = 0;

  constructor(doc, { q, kind }, pane) {
    this.doc = doc;
    this.pattern = searchPattern(q, "g");
    this.mentions = ofKind(doc.mentions, kind);
    this.observer = whenNear(pane, (block) => this.#highlight(block));
    this.plain = new Map(
      blocksOf(doc.text).map((range) => [element("div.block", doc.text.slice(...range)), range]),
    );
    this.node = element("div.text", { dir: "auto" }, [...this.plain.keys()]);
    this.node.classList.toggle("long", this.plain.size > LONG_TEXT);
    for (const block of this.plain.keys()) this.observer.observe(block);
    this.#highlight(this.node.firstChild);
  }

  #highlight(block) {
    const range = this.plain.get(block);
    if (!range) return;
    this.plain.delete(block);
    this.observer.unobserve(block);
    const pieces = [...piecesOf(this.doc.text, range, this.mentions, this.pattern)];
    block.replaceChildren(...pieces.map((piece) => this.#piece(piece)));
  }

  #piece({ text, mentions, isHit }) {
    const content = isHit ? element("span.hit", text) : text;
    if (!mentions.length) return content;
    const length = (mention) => mention.end - mention.start;
    const mention = mentions.reduce((a, b) => (length(b) < length(a) ? b : a));
    const { chain, kind } = mention;
    const title = chain
      ? `${chain.name}: ${count(chain.size, `${kind} mention`)}`
      : "Only in the key";
    const node = element(`a.${kind}`, { href: address(mention.place), title }, content);
    node.classList.toggle("alone", chain?.size === 1);
    node.classList.toggle("unfound", !chain);
    node.classList.toggle("wrong", mention.isWrong);
    node.classList.toggle("nested", mentions.length > 1);
    this.#covering.set(node, mentions);
    this.#paint(node);
    return node;
  }

  #paint(node) {
    const [mentions, chain] = [this.#covering.get(node), this.#selected?.chain];
    node.classList.toggle("selected", mentions.includes(this.#selected));
    node.classList.toggle("linked", Boolean(chain) && mentions.some((m) => m.chain === chain));
  }

  /** Marks a mention and its chain, and scrolls to it; or, the first time, to a search hit. */
  select(mention) {
    const toHit = !mention && !this.#opened && this.pattern;
    const offset = toHit ? this.doc.text.search(this.pattern) : mention?.start;
    this.#selected = mention;
    this.#opened = true;
    for (const [block, [start, end]] of this.plain) {
      if (start <= offset && offset < end) this.#highlight(block);
    }
    for (const node of this.#covering.keys()) this.#paint(node);
    cancelAnimationFrame(this.#frame);
    this.#reveal(this.node.querySelector(toHit ? ".hit" : ".selected"), SETTLING_FRAMES);
  }

  /** A long text's blocks have guessed heights until they are near, so the first scroll may miss. */
  #reveal(node, frames) {
    reveal(node);
    if (frames && this.node.classList.contains("long")) {
      this.#frame = requestAnimationFrame(() => this.#reveal(node, frames - 1));
    }
  }
}

const documentTexts = new WeakMap(); // from what `documentDetail` gives to its DocumentText

function documentDetail(doc, state, pane) {
  const text = new DocumentText(doc, state, pane);
  const sample = (classes, words) => element(`span.sample.${classes}`, words);
  const article = element(
    "article",
    element("a.back", { href: address({ view: "documents" }) }, "← All documents"),
    element("h2", { dir: "auto" }, doc.name),
    element("p.notes", documentFacts(doc), doc.title && element("code", doc.id), sourceLink(doc)),
    element("p.notes", element("span", "story: ", storyLink(doc.story))),
    doc.text.trim() ? text.node : empty("This document is empty."),
    text.mentions.length &&
      element(
        "p.notes.legend",
        sample("event", "event"),
        sample("entity", "entity"),
        sample("entity.alone", "singleton"),
        corpus.links && [sample("entity.wrong", "wrong"), sample("unfound", "only in the key")],
        element("span", "Select a mention to see its chain."),
      ),
  );
  documentTexts.set(article, text);
  return article;
}

function mentionDetail({ mention, kind }, pane) {
  const { chain, doc } = mention;
  const overlapping = ofKind(doc.mentions, kind).filter(
    (other) => other !== mention && other.start < mention.end && mention.start < other.end,
  );
  const overlapLink = (other) =>
    element(
      "a",
      { href: address(other.place) },
      element(`mark.${other.kind}`, abridged(other.text, 80)),
    );
  const others = (chain ?? mention.key).mentions.filter((other) => other !== mention);
  const close = { href: address(doc.place), "aria-label": "Close" };
  return element(
    "article",
    element("a.close", close, "✕"),
    element("h2", { dir: "auto" }, abridged(mention.text, 120)),
    element(
      "p.notes",
      kindTag(mention.kind),
      asNode(whereabouts(mention)),
      chain?.entity && element("a", { href: addressOf(chain.entity.place) }, "its stories"),
      confidenceMeter(mention.confidence),
      verdict(mention),
      mention.key && inKey(mention),
    ),
    overlapping.length && [
      element("h3", "Overlaps with"),
      element("div.overlaps", paged(overlapping, overlapLink, { first: 6 })),
    ],
    others.length && [
      element(
        "h3",
        `${chain ? "Linked" : "The key links it"} to ${count(others.length, "mention")}`,
      ),
      mentionsByDocument(byDocument(others), pane),
    ],
  );
}
