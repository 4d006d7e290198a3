// The names view: a list of named entities, and one entity across the stories.

/** The stories that an entity is in, the oldest first, with its documents and mentions in each. */
function storiesOf({ group }) {
  const mentions = group.byDocument.flat();
  return groupBy(mentions, (mention) => mention.doc.story).map((own) => ({
    story: own[0].doc.story,
    documents: [...new Set(own.map((mention) => mention.doc))],
    mentions: own.length,
  }));
}

/** A mention that has all the words, or on which they stand, as "Mayor Lee" does on "Lee". */
function mentionWorded(query) {
  const [phrase, reach] = [searchPattern(query), query.trim().length - 1];
  const words = query.split(/\s+/).flatMap((word) => searchPattern(word) ?? []);
  return ({ doc, start, end, text }) =>
    !PRONOUNS.has(text.toLowerCase()) &&
    (words.every((word) => word.test(text)) ||
      phrase.test(doc.text.slice(Math.max(0, start - reach), end + reach)));
}

/** With a search: those that are called so, then by another name, and then by any mention. */
function findNames({ q }) {
  const pattern = searchPattern(q);
  if (!pattern) return corpus.names;
  const isWorded = mentionWorded(q);
  const tests = [
    ({ name, chains }) => pattern.test(name) || chains.some(({ id }) => isId(q, id)),
    ({ otherNames }) => otherNames.some((name) => pattern.test(name)),
    ({ group }) => group.mentions.some(isWorded),
  ];
  return [...new Set(tests.flatMap((test) => corpus.names.filter(test)))];
}

function nameLink({ name, place }, ...more) {
  return element("a", { href: addressOf(place) }, element("bdi", abridged(name, 60)), more);
}

function nameRow(entity, { q, pattern }) {
  const { group, name, otherNames } = entity;
  const isCalledSo = !pattern || [name, ...otherNames].some((words) => pattern.test(words));
  const worded = !isCalledSo && group.mentions.find(mentionWorded(q));
  const others = worded
    ? inSentence(worded.doc, worded.spans, "span.hit", CONTEXT_IN_A_ROW)
    : abridged(otherNames.slice(0, 6).join(", "));
  return listRow(
    entity,
    element("bdi.name", abridged(name)),
    others && element("bdi.others", others),
    element("span.notes", nameFacts(entity)),
  );
}

function nameFacts(entity) {
  const { group, type } = entity;
  return [
    type && element("span.kind.entity", type),
    element("span", count(storiesOf(entity).length, "story", "stories")),
    element("span", count(group.documents, "article")),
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

/** The articles in which the name stands as whole words, though no mention of the entity does. */
function unlinkedHits({ group, name }) {
  const words = searchPattern(name);
  if (!words) return [];
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])${words.source}(?![\\p{L}\\p{N}])`, "iug");
  const linked = new Set(group.mentions.map((mention) => mention.doc));
  // "US" is not "us", and "May" is not "may".
  const isName = ([found]) => found !== found.toLowerCase() || found === name;
  return corpus.documents.flatMap((doc) => {
    if (linked.has(doc)) return [];
    const found = [...doc.text.matchAll(pattern)].find(isName);
    if (found) return { doc, spans: [[found.index, found.index + found[0].length]] };
    return [...doc.headline.matchAll(pattern)].some(isName) ? { doc, spans: null } : [];
  });
}

function elsewhere(entity, stories) {
  const own = new Set(stories.map(({ story }) => story));
  const hits = unlinkedHits(entity).sort((a, b) => own.has(a.doc.story) - own.has(b.doc.story));
  const more = new Set(hits.map(({ doc }) => doc.story).filter((story) => !own.has(story))).size;
  const inStories = more ? `, and so in ${count(more, "more story", "more stories")}` : "";
  const row = (hit) =>
    hitRow(hit, entity.name, element("span", "story: ", storyLink(hit.doc.story)));
  return (
    hits.length && [
      element("h3", `The name also stands in ${count(hits.length, "other article")}${inStories}`),
      element("p.hint", "The resolver did not link these, so they may mean another of that name."),
      element("div.hits", paged(hits, row, { first: 3 })),
    ]
  );
}

function nameDetail(entity, state, pane) {
  const { chains, group, name, otherNames } = entity;
  const stories = storiesOf(entity);
  const mentionsLink = (chain, n) =>
    element("a", { href: addressOf(chain.place) }, n ? "and " : "", count(chain.size, "mention"));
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
    element("h2", { dir: "auto" }, abridged(name, 200)),
    element(
      "p.notes",
      nameFacts(entity),
      chains.map(mentionsLink),
      confidenceMeter(meanConfidence(group), "Mean confidence"),
    ),
    otherNames.length &&
      element("p.aliases", "Also called ", element("bdi", otherNames.join(", "))),
    namesakesNote(entity),
    element("h3", `In ${count(stories.length, "story", "stories")}`),
    element("div.stories", paged(stories, storyItem, { first: 20 })),
    elsewhere(entity, stories),
    element("h3", "What the articles say"),
    mentionsByDocument(group.byDocument, pane),
  );
}
