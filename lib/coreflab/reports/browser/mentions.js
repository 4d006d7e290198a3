// Mentions in their sentences, alone or under the documents that they come from.

const MENTIONS_OF_A_DOCUMENT = 3; // shown at first, so that one document buries no other

function chainLink(chain) {
  const name = element("bdi", abridged(chain.name, 60));
  return element("a", { href: addressOf(chain.place) }, name, ` (${number(chain.size)})`);
}

/** A link to where the article was published. The page holds only http and https addresses. */
function sourceLink({ url, site }) {
  const attributes = { href: url, target: "_blank", rel: "noopener noreferrer" };
  return url && element("a.source", attributes, `${site} ↗`);
}

/** Where the response put a mention. */
function whereabouts({ chain }) {
  if (!chain) return "not found by the response";
  return chain.size === 1 ? "left alone" : element("span", "in ", chainLink(chain));
}

/** What the key says of a mention, where that is more than agreement. */
function verdict(mention) {
  if (!corpus.links || !mention.chain) return null;
  if (!mention.key)
    return element("span.tag", { title: "It has no chain in the key" }, "not judged");
  return mention.isWrong && wrongTag("wrong");
}

function inKey({ key }) {
  const name = element("bdi", { title: key.id }, `“${abridged(key.name, 60)}”`);
  return element("span", "key: ", key.size === 1 ? "alone" : [name, ` (${number(key.size)})`]);
}

const markedSentence = (mention) => inSentence(mention.doc, mention.spans, `mark.${mention.kind}`);

/** A mention's sentence, as a link to its place in the document. */
function quotation(mention) {
  return element("a.quotation", { href: addressOf(mention.place) }, markedSentence(mention));
}

/** A mention's sentence, above a link to its place in the document and any `notes`. */
function mentionRow(mention, ...notes) {
  const name = element("bdi", abridged(mention.doc.name, 60));
  const source = element("a", { href: addressOf(mention.place) }, name);
  return element(
    "div.mention",
    markedSentence(mention),
    element("div.notes", source, confidenceMeter(mention.confidence), notes.map(asNode)),
  );
}

/** The sentence in which the words `q` stand, as a link to them in their article. */
function hitRow(hit, q, ...notes) {
  const { doc } = hit;
  return element(
    "div.mention",
    element("a.quotation", { href: address({ ...doc.place, q }) }, hitInContext(hit)),
    element("p.notes", element("bdi", abridged(doc.name, 120)), dateRange([doc]), notes),
  );
}

/** `groups` has a list of mentions for each document. */
function mentionsByDocument(groups, pane) {
  const row = (mention) =>
    element(
      "div.quoted",
      quotation(mention),
      element("div.notes", verdict(mention), confidenceMeter(mention.confidence)),
    );
  function section(mentions) {
    const { doc } = mentions[0];
    return element(
      "section.group",
      element(
        "p.notes",
        element("strong", element("bdi", doc.name)),
        dateRange([doc]),
        mentions.length > 1 && element("span", count(mentions.length, "mention")),
        sourceLink(doc),
      ),
      paged(mentions, row, { first: MENTIONS_OF_A_DOCUMENT }),
    );
  }
  return paged(groups, section, { size: 15, pane });
}

const asNode = (note) => (typeof note === "string" ? element("span", note) : note);
