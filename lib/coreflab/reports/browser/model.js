// The rows of data.py as objects, and the response judged against the key.

const PRONOUNS = new Set(
  `i me my we us our you your he him his she her it its they them their this that these those who
  whom whose which there here himself herself itself themselves`.split(/\s+/),
);

class Mention {
  #text = null;
  repeats = 0; // earlier mentions of the same kind and span

  constructor({ doc, kind, chain, key, confidence, edges }) {
    this.doc = doc;
    this.kind = kind;
    this.chain = chain; // null if only the key has the mention
    this.key = key; // null if it is not judged
    this.confidence = confidence;
    this.edges = edges;
    this.start = edges[0];
    this.end = edges.at(-1);
  }

  get spans() {
    return pairs(this.edges);
  }

  get text() {
    this.#text ??= this.spans
      .map(([start, end]) => this.doc.text.slice(start, end))
      .join(" … ")
      .replace(/\s+/g, " ");
    return this.#text;
  }

  /** The fields of its address. Mentions of one kind and span are told apart by a final "~". */
  get place() {
    const repeats = "~".repeat(this.repeats);
    return { ...this.doc.place, mention: `${this.kind}-${this.edges.join("-")}${repeats}` };
  }

  /** Whether the key sets it apart from the largest part of its chain. */
  get isWrong() {
    return Boolean(this.chain && this.key) && this.key !== this.chain.mainKey;
  }
}

/** Mentions that belong together: a chain of the response or of the key, or a part of one. */
class Group {
  #wordings = null;
  #documents = null;

  constructor(mentions, index = null, id = null) {
    this.mentions = mentions;
    this.index = index;
    this.id = id;
  }

  get size() {
    return this.mentions.length;
  }

  get kind() {
    return this.mentions[0].kind;
  }

  get documents() {
    return (this.#documents ??= new Set(this.mentions.map((mention) => mention.doc)).size);
  }

  /** A list of mentions for each document, the oldest first. */
  get byDocument() {
    return byDocument(this.mentions);
  }

  /** The mentions by their words, the commonest first and pronouns last. */
  get wordings() {
    const isPronoun = ([mention]) => PRONOUNS.has(mention.text.toLowerCase());
    this.#wordings ??= groupBy(this.mentions, (mention) => mention.text.toLowerCase()).sort(
      (a, b) => isPronoun(a) - isPronoun(b) || b.length - a.length,
    );
    return this.#wordings;
  }

  get typical() {
    return this.wordings[0][0];
  }

  get name() {
    return this.typical.text.trim() || "(blank)";
  }
}

/** A chain of the response. It is taken to mean `mainKey`, the key chain that it has most of. */
class Chain extends Group {
  confidence = null;
  events = []; // one for each date that its mentions have
  entity = null; // its entry among the names, which other chains may share
  mainKey = null;
  right = 0; // mentions of `mainKey` that are here
  missing = 0; // and those that are not
  wrong = 0; // mentions of another key chain

  /** A mention that is wrong in a chain never names it. */
  get typical() {
    if (!this.wrong) return super.typical;
    return new Group(this.mentions.filter((mention) => mention.key === this.mainKey)).typical;
  }

  get name() {
    return this.entity && !this.wrong ? this.entity.name : super.name;
  }

  get place() {
    return { ...this.typical.place, view: "chains" };
  }
}

function pairs(edges) {
  const spans = [];
  for (let i = 0; i < edges.length; i += 2) spans.push([edges[i], edges[i + 1]]);
  return spans;
}

function groupBy(items, label) {
  const groups = new Map();
  for (const item of items) {
    const name = label(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return [...groups.values()];
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const ofKind = (items, kind) => items.filter((item) => !kind || item.kind === kind);
const largestFirst = (groups) => groups.sort((a, b) => b.length - a.length);
const byDocument = (mentions) =>
  groupBy(mentions, (mention) => mention.doc).sort((a, b) => oldestFirst(a[0].doc, b[0].doc));

/**
 * Compares the response with the key. `joined` has each chain's mentions in a part for each key
 * chain, and `parted` each key chain's in a part for each chain. The largest parts come first.
 */
function judge(chains, keyChains) {
  const [joined, parted] = [[], []];
  for (const chain of chains) {
    const judged = chain.mentions.filter((mention) => mention.key);
    if (!judged.length) continue;
    const parts = largestFirst(groupBy(judged, (mention) => mention.key));
    const [largest] = parts;
    chain.mainKey = largest[0].key;
    chain.right = largest.length;
    chain.wrong = judged.length - chain.right;
    chain.missing = chain.mainKey.size - chain.right;
    joined.push(parts);
  }
  const isUnfound = ([mention]) => !mention.chain;
  for (const key of keyChains) {
    const parts = groupBy(key.mentions, (mention) => mention.chain ?? mention);
    parts.sort((a, b) => b.length - a.length || isUnfound(a) - isUnfound(b));
    if (parts.length > 1) parted.push(parts);
  }
  return { joined, parted };
}

/** `rows` are the `MentionRow`s of data.py. Each mention joins its document and its chains. */
function readMentions(rows, documents, chains, keyChains) {
  return rows.map(([doc, isEvent, chain, key, confidence, edges]) => {
    const mention = new Mention({
      doc: documents[doc],
      kind: isEvent ? "event" : "entity",
      chain: chains[chain] ?? null,
      key: keyChains[key] ?? null,
      confidence,
      edges,
    });
    mention.repeats = repeatsOf(mention, mention.doc.mentions);
    for (const owner of [mention.doc, mention.chain, mention.key]) owner?.mentions.push(mention);
    return mention;
  });
}

/** How many of the `earlier` mentions, which are in reading order, have the same kind and span. */
function repeatsOf({ kind, start, edges }, earlier) {
  let repeats = 0;
  for (let n = earlier.length - 1; earlier[n]?.start === start; n--) {
    if (earlier[n].kind === kind && earlier[n].edges.join() === edges.join()) repeats += 1;
  }
  return repeats;
}

/** `events` are the `EventRow`s of data.py. */
function readStory({ id, headline, documents, events }, index, allDocuments, mentions) {
  const story = { index, id, name: headline, headline };
  story.documents = documents.map((doc) => Object.assign(allDocuments[doc], { story }));
  story.place = { ...story.documents[0].place, view: "stories" };
  story.events = events.map(([row, label, date, precision, dateSource, role, reports]) => {
    const mention = mentions[row];
    const event = { story, mention, label, date, precision, dateSource, role, reports };
    mention.chain.events.push(event);
    return event;
  });
  return story;
}

/** A `NameRow` of data.py. An entity is one or more `chains`, whose mentions are its `group`. */
function readName([rows, name, type, otherNames], index, mentions) {
  const chains = rows.map((row) => mentions[row].chain);
  const group = new Group(chains.flatMap((chain) => chain.mentions));
  const place = { ...chains[0].place, view: "names" };
  const entity = { index, chains, group, place, name, type, otherNames };
  for (const chain of chains) chain.entity = entity;
  return entity;
}

function meanConfidence({ mentions }) {
  const rated = mentions.filter((mention) => mention.confidence !== null);
  return rated.length ? sum(rated, (mention) => mention.confidence) / rated.length : null;
}

function readCorpus(data) {
  const documents = data.documents.map((doc, index) => {
    const place = { view: "documents", doc: doc.id };
    return { ...doc, index, place, name: doc.title ?? doc.id, mentions: [] };
  });
  const chains = data.chains.map((id, index) => new Chain([], index, id));
  const keyChains = (data.keyChains ?? []).map((id, index) => new Group([], index, id));
  const mentions = readMentions(data.mentions, documents, chains, keyChains);
  for (const chain of chains) chain.confidence = meanConfidence(chain);
  return {
    documents,
    mentions,
    chains,
    names: data.names.map((row, index) => readName(row, index, mentions)),
    stories: data.stories.map((story, index) => readStory(story, index, documents, mentions)),
    links: data.keyChains && judge(chains, keyChains),
    hasConfidence: chains.some((chain) => chain.confidence !== null),
  };
}

const corpus = readCorpus(JSON.parse(byId("data").textContent));
byId("data").remove();
