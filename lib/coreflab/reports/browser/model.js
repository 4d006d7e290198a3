// The rows of data.py as objects, and the response judged against the key.

const PRONOUNS = new Set(
  `i me my we us our you your he him his she her it its they them their this that these those who
  whom whose which there here himself herself itself themselves`.split(/\s+/),
);

class Mention {
  #text = null;

  constructor(index, doc, kind, chain, key, confidence, edges) {
    this.index = index;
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
  mainKey = null;
  wrong = 0; // judged mentions that are not of `mainKey`
  missing = 0; // mentions of `mainKey` that are not here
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

/**
 * The links between the parts of one chain, as an entry for each part but the largest. An entry
 * counts its part's links to all larger parts, so that no link is listed twice or left out.
 */
function linksBetween(parts, entries) {
  const main = new Group(parts[0]);
  let before = main.size;
  for (const part of parts.slice(1)) {
    entries.push({ kind: main.kind, main, part: new Group(part), links: before * part.length });
    before += part.length;
  }
}

function judge(chains, keyChains) {
  const right = { event: 0, entity: 0 };
  const [wrong, missing] = [[], []];
  for (const chain of chains) {
    const judged = chain.mentions.filter((mention) => mention.key);
    if (!judged.length) continue;
    const parts = largestFirst(groupBy(judged, (mention) => mention.key));
    chain.mainKey = parts[0][0].key;
    chain.wrong = judged.length - parts[0].length;
    chain.missing = chain.mainKey.size - parts[0].length;
    right[chain.kind] += sum(parts, (part) => (part.length * (part.length - 1)) / 2);
    if (parts.length > 1) linksBetween(parts, wrong);
  }
  for (const key of keyChains) {
    if (key.size === 1) continue;
    const parts = groupBy(key.mentions, (mention) => mention.chain ?? mention);
    parts.sort((a, b) => b.length - a.length || !a[0].chain - !b[0].chain);
    if (parts.length > 1) linksBetween(parts, missing);
  }
  for (const entries of [wrong, missing]) entries.sort((a, b) => b.links - a.links);
  return { right, wrong, missing };
}

function readCorpus(data) {
  const documents = data.documents.map(([id, topic, text, sentences], index) => {
    return { index, id, topic, text, sentences, mentions: [] };
  });
  const chains = data.chains.map((id, index) => new Chain([], index, id));
  const keyChains = (data.keyChains ?? []).map((id, index) => new Group([], index, id));
  const mentions = data.mentions.map(([doc, isEvent, chain, key, confidence, edges], index) => {
    const owners = [chains[chain] ?? null, keyChains[key] ?? null];
    const kind = isEvent ? "event" : "entity";
    const mention = new Mention(index, documents[doc], kind, ...owners, confidence, edges);
    for (const owner of [mention.doc, ...owners]) owner?.mentions.push(mention);
    return mention;
  });
  for (const chain of chains) {
    const rated = chain.mentions.filter((mention) => mention.confidence !== null);
    if (rated.length) chain.confidence = sum(rated, (m) => m.confidence) / rated.length;
  }
  return {
    documents,
    mentions,
    chains,
    links: data.keyChains && judge(chains, keyChains),
    hasConfidence: chains.some((chain) => chain.confidence !== null),
  };
}

const corpus = readCorpus(JSON.parse(byId("data").textContent));
byId("data").remove();
