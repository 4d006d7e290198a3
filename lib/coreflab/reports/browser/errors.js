// The errors view: wrong and missing links side by side, a card for each part of a chain.

function errorsDetail({ q, kind }) {
  const { right, wrong, missing } = corpus.links;
  const total = (entries) => sum(entries, (entry) => entry.links);
  const rightLinks = kind ? right[kind] : right.event + right.entity;
  const share = (name, errors) => {
    const all = rightLinks + total(ofKind(errors, kind));
    return all && `${name} ${((100 * rightLinks) / all).toFixed(1)}%`;
  };
  const pattern = searchPattern(q);
  const matches = ({ main, part }) =>
    !pattern || [main.typical, ...part.mentions].some((mention) => pattern.test(mention.text));

  function column(sort, sign, explanation, all, note) {
    const entries = ofKind(all, kind).filter(matches);
    return element(
      `section.column.${sort}`,
      element("h3", `${sign} ${count(total(entries), `${sort} link`)}`),
      element("p.hint", entries.length ? explanation : "None."),
      paged(entries, (entry) => errorCard(entry, note), { size: 20 }),
    );
  }

  const shown = ofKind(corpus.mentions, kind);
  const [unjudged, unfound] = [sum(shown, (m) => !m.key), sum(shown, (m) => !m.chain)];
  return element(
    "article.wide",
    element("h2", "Against the key"),
    element(
      "p.summary",
      dotted(
        count(rightLinks, "right link"),
        share("link precision", wrong),
        share("link recall", missing),
        unfound && `${count(unfound, "mention")} only in the key`,
        unjudged && `${count(unjudged, "mention")} not judged`,
      ),
    ),
    element(
      "div.columns",
      column("wrong", "✕", "The response joins what the key keeps apart.", wrong, inKey),
      column("missing", "+", "The response keeps apart what the key joins.", missing, whereabouts),
    ),
  );
}

/** One link that stands for all those between a part of a chain and its larger parts. */
function errorCard({ main, part, links }, note) {
  const [one, other] = [main.typical, part.typical];
  const joined = one.chain && one.chain === other.chain;
  const row = (group) =>
    mentionRow(
      group.typical,
      note(group.typical),
      group.size > 1 && `one of ${number(group.size)}`,
    );
  return element(
    "div.card",
    element(
      "p.notes",
      element("strong", count(links, "link")),
      kindTag(part.kind),
      joined && whereabouts(one),
    ),
    row(main),
    row(part),
  );
}
