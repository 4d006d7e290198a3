// The names view: a list of named entities, and one entity across the stories.

/** The stories that a chain is in, the oldest first, with its documents and mentions in each. */
function storiesOf(chain) {
  const mentions = chain.byDocument.flat();
  return groupBy(mentions, (mention) => mention.doc.story).map((own) => ({
    story: own[0].doc.story,
    documents: [...new Set(own.map((mention) => mention.doc))],
    mentions: own.length,
  }));
}

/** With a search, those that are called so come before those that have it as another name. */
function findNames({ q }) {
  const pattern = searchPattern(q);
  if (!pattern) return corpus.names;
  const isCalledSo = ({ chain }) => pattern.test(chain.name) || isId(q, chain.id);
  return corpus.names
    .filter((entity) => isCalledSo(entity) || entity.otherNames.some((n) => pattern.test(n)))
    .sort((a, b) => isCalledSo(b) - isCalledSo(a));
}

function nameLink({ chain, place }, ...more) {
  return element("a", { href: addressOf(place) }, element("bdi", abridged(chain.name, 60)), more);
}

function nameRow(entity) {
  const { chain, otherNames } = entity;
  return listRow(
    entity,
    element("bdi.name", abridged(chain.name)),
    otherNames.length && element("bdi.others", abridged(otherNames.slice(0, 6).join(", "))),
    element("span.notes", nameFacts(entity)),
  );
}

function nameFacts({ chain, type }) {
  return [
    type && element("span.kind.entity", type),
    element("span", count(storiesOf(chain).length, "story", "stories")),
    element("span", count(chain.documents, "article")),
  ];
}

/** Says so if other chains have the entity's name, since they may be the same person or place. */
function namesakesNote(entity) {
  const others = corpus.names.filter((other) => other !== entity && other.name === entity.name);
  if (!others.length) return null;
  const search = { href: address({ ...entity.place, q: entity.name }) };
  const link = element("a", search, count(others.length, "other entity", "other entities"));
  return element("p.namesakes", "Not linked to ", link, " of the same name.");
}

function nameDetail(entity, state, pane) {
  const { chain, otherNames } = entity;
  const stories = storiesOf(chain);
  const storyItem = ({ story, documents, mentions }) =>
    element(
      "div.mention",
      storyLink(story),
      element(
        "p.notes",
        dateRange(documents),
        element("span", `${count(mentions, "mention")} in ${count(documents.length, "article")}`),
      ),
    );
  return element(
    "article",
    element("a.back", { href: address({ view: "names" }) }, "← All names"),
    element("h2", { dir: "auto" }, abridged(chain.name, 200)),
    element(
      "p.notes",
      nameFacts(entity),
      element("a", { href: addressOf(chain.place) }, count(chain.size, "mention")),
      confidenceMeter(chain.confidence, "Mean confidence"),
    ),
    otherNames.length &&
      element("p.aliases", "Also called ", element("bdi", otherNames.join(", "))),
    namesakesNote(entity),
    element("h3", `In ${count(stories.length, "story", "stories")}`),
    element("div.stories", paged(stories, storyItem, { first: 20 })),
    element("h3", "What the articles say"),
    mentionsByDocument(chain.byDocument, pane),
  );
}
