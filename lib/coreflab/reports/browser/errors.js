// The errors view: wrong and missing links side by side, a card for each part of a chain.

const pairsAmong = (size) => (size * (size - 1)) / 2;

/**
 * The links between the parts of one chain that have a wanted mention at either end. Each part but
 * the largest gets an entry with its links to all larger parts, so none is listed twice or left out.
 */
function linksBetween(parts, isWanted) {
  const entries = [];
  const larger = { parts: 0, size: 0, wanted: 0, example: null };
  for (const part of parts) {
    const wanted = part.filter(isWanted);
    // A wanted mention counts with every mention of the larger parts, and another with the wanted.
    const links = wanted.length * larger.size + (part.length - wanted.length) * larger.wanted;
    if (links) {
      const example = wanted.length ? wanted : part;
      const otherExample = wanted.length ? parts[0] : larger.example;
      entries.push({ links, size: part.length, larger: { ...larger }, example, otherExample });
    }
    larger.parts += 1;
    larger.size += part.length;
    larger.wanted += wanted.length;
    if (wanted.length) larger.example ??= wanted;
  }
  return entries;
}

function errorsDetail({ q, kind }) {
  const pattern = searchPattern(q);
  const isWanted = (mention) =>
    (!kind || mention.kind === kind) && (!pattern || pattern.test(mention.text));
  const entriesOf = (chains) =>
    chains.flatMap((parts) => linksBetween(parts, isWanted)).sort((a, b) => b.links - a.links);
  const { joined, parted } = corpus.links;
  const [wrong, missing] = [entriesOf(joined), entriesOf(parted)];
  const total = (entries) => sum(entries, (entry) => entry.links);
  const rightLinks = sum(joined.flat(), (part) => {
    return pairsAmong(part.length) - pairsAmong(sum(part, (mention) => !isWanted(mention)));
  });
  const share = (name, errors) => {
    const all = rightLinks + total(errors);
    return all && `${name} ${((100 * rightLinks) / all).toFixed(1)}%`;
  };

  function column(fault, sign, explanation, entries, note) {
    return element(
      `section.column.${fault}`,
      element("h3", `${sign} ${count(total(entries), `${fault} link`)}`),
      element("p.hint", entries.length ? explanation : "None."),
      paged(entries, (entry) => errorCard(entry, note), { size: 20 }),
    );
  }

  const columns = element(
    "div.columns",
    column("wrong", "✕", "The response joins what the key keeps apart.", wrong, inKey),
    column("missing", "+", "The response keeps apart what the key joins.", missing, whereabouts),
  );
  const shown = corpus.mentions.filter(isWanted);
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
    pattern && element("p.hint", "A link counts if the search finds either of its mentions."),
    columnSwitch([...columns.children], wrong.length ? 0 : 1),
    columns,
  );
}

/** A narrow screen shows one of the columns, and has a button for each. */
function columnSwitch(columns, first) {
  const buttons = columns.map((column) => element("button.chip", column.firstChild.textContent));
  function choose(chosen) {
    buttons.forEach((button, n) => button.setAttribute("aria-pressed", n === chosen));
    columns.forEach((column, n) => column.classList.toggle("behind", n !== chosen));
  }
  buttons.forEach((button, n) => button.addEventListener("click", () => choose(n)));
  choose(first);
  return element("p.chips.switch", buttons);
}

/** One link that stands for all those between a part of a chain and its larger parts. */
function errorCard({ links, size, larger, example, otherExample }, note) {
  const [one, other] = [new Group(otherExample).typical, new Group(example).typical];
  const isJoined = one.chain && one.chain === other.chain;
  const all = larger.size * size;
  const inParts = larger.parts > 1 ? ` in ${number(larger.parts)} larger parts` : "";
  const product = `${count(larger.size, "mention")}${inParts} × ${count(size, "mention")}`;
  return element(
    "div.card",
    element(
      "p.notes",
      element("strong", links < all ? `${number(links)} of ` : "", count(all, "link")),
      all > 1 && element("span.product", product),
      kindTag(other.kind),
      isJoined && whereabouts(one),
    ),
    mentionRow(one, note(one)),
    mentionRow(other, note(other)),
  );
}
