// The chains view: a list of chains, and one chain's mentions.

const WORDINGS = 12; // shown above a chain's mentions
const UNRATED = 2; // above any confidence, so that it sorts last

const leastConfident = (a, b) => (a.confidence ?? UNRATED) - (b.confidence ?? UNRATED);
const ORDERS = new Map([
  ["", () => 0],
  ["documents", (a, b) => b.documents - a.documents],
  ["confidence", leastConfident],
  ["errors", (a, b) => b.wrong + b.missing - a.wrong - a.missing],
]);

function chainsMatching({ q, kind }) {
  const pattern = searchPattern(q);
  const matches = ({ id, mentions }) =>
    !pattern || isId(q, id) || mentions.some((mention) => pattern.test(mention.text));
  return ofKind(corpus.chains, kind).filter(matches);
}

/** A singleton is listed on request, or if its id is searched for. */
function findChains(state) {
  const { q, sort, singletons } = state;
  const order = ORDERS.get(sort);
  return chainsMatching(state)
    .filter((chain) => singletons || chain.size > 1 || isId(q, chain.id))
    .sort((a, b) => order(a, b) || b.size - a.size);
}

function chainSummary(chains, state) {
  const hidden = chainsMatching(state).length - chains.length;
  const showAll = element("button.link", { type: "button" }, `show ${count(hidden, "singleton")}`);
  showAll.addEventListener("click", () => setFilter("singletons", "1"));
  return dotted(count(chains.length, "chain"), hidden && showAll);
}

function chainRow(chain, { pattern, largest }) {
  const isName = (text) => text.toLowerCase() === chain.name.toLowerCase();
  const others = chain.wordings.map(([mention]) => mention.text).filter((text) => !isName(text));
  if (pattern) others.sort((a, b) => pattern.test(b) - pattern.test(a));
  const row = listRow(
    chain,
    element("bdi.name", abridged(chain.name)),
    element("span.size", { title: "Mentions" }, bar(chain.size / largest), number(chain.size)),
    others.length && element("bdi.others", abridged(others.slice(0, 6).join(", "))),
    element(
      "span.notes",
      kindTag(chain.kind),
      element("span", count(chain.documents, "doc")),
      confidenceMeter(chain.confidence, "Mean confidence"),
    ),
    chain.wrong + chain.missing > 0 && tally(chain),
  );
  row.classList.add(chain.kind);
  return row;
}

/** The right, wrong and unjudged mentions make up the chain. The missing ones are outside it. */
function tally({ size, right, wrong, missing }) {
  const unjudged = size - right - wrong;
  return element(
    "span.notes.tally",
    element("span", `${number(right)} right`),
    wrong && wrongTag(`${number(wrong)} wrong`),
    unjudged && element("span", `${number(unjudged)} not judged`),
    missing && missingTag(`${number(missing)} more missing`),
  );
}

function chainFacts(chain) {
  return element(
    "p.notes",
    kindTag(chain.kind),
    element("span", `${count(chain.size, "mention")} in ${count(chain.documents, "document")}`),
    chain.confidence !== null &&
      element("span", "mean confidence ", confidenceMeter(chain.confidence)),
    chain.id === null ? element("span", "unlabelled") : element("code", chain.id),
    chain.entity && element("a", { href: addressOf(chain.entity.place) }, "its stories"),
  );
}

/** A chain's events as their story's timeline has them: those that are on it, or else the first. */
function timelineFacts({ events }) {
  const shown = events.filter((event) => event.role);
  return (shown.length ? shown : events.slice(0, 1)).map(eventFacts);
}

function eventFacts(event) {
  return element(
    "div.told",
    !event.mention.isWrong && element("p.label", eventLabel(event)),
    element(
      "p.notes",
      event.date && element("span", dateWords(event.date, event.precision)),
      dateCaveat(event),
      element("span", "story: ", storyLink(event.story)),
    ),
  );
}

function chainDetail(chain, { sort }, pane) {
  const mentions = element("div.mentions");
  const heading = element("h3");
  const chips = chain.wordings.slice(0, WORDINGS).map((same) => {
    const words = element("bdi", abridged(same[0].text, 60));
    const chip = element("button.chip", words, element("small", number(same.length)));
    chip.addEventListener("click", () => {
      if (chip.getAttribute("aria-pressed") === "true") list(chain.mentions);
      else list(same, chip);
    });
    return chip;
  });
  function list(chosen, pressed = null) {
    for (const chip of chips) chip.setAttribute("aria-pressed", chip === pressed);
    const groups =
      sort === "confidence"
        ? groupBy([...chosen].sort(leastConfident), (mention) => mention.doc)
        : byDocument(chosen);
    heading.textContent = pressed ? `Mentions worded “${chosen[0].text}”` : "Mentions";
    mentions.replaceChildren(mentionsByDocument(groups, pane));
  }
  list(chain.mentions);

  const rest = sum(chain.wordings.slice(WORDINGS), (same) => same.length);
  return element(
    "article",
    element("a.back", { href: address({ view: "chains" }) }, "← All chains"),
    element("h2", { dir: "auto" }, abridged(chain.name, 200)),
    chainFacts(chain),
    chain.mainKey && tally(chain),
    timelineFacts(chain),
    chips.length > 1 &&
      element("p.chips", chips, rest > 0 && element("small", `and ${number(rest)} in other words`)),
    chain.mainKey && chainAgainstKey(chain),
    heading,
    mentions,
  );
}

function chainAgainstKey(chain) {
  if (!chain.wrong && !chain.missing) return element("p.agrees", "✓ No wrong or missing links.");
  const column = (fault, title, explanation, mentions, note) =>
    mentions.length &&
    element(
      `section.column.${fault}`,
      element("h3", title),
      element("p.hint", explanation),
      paged(mentions, (mention) => mentionRow(mention, note(mention)), { first: 3 }),
    );
  return element(
    "div.columns",
    column(
      "wrong",
      `✕ ${count(chain.wrong, "wrong mention")}`,
      "In this chain, but the key sets them apart from its largest part.",
      chain.mentions.filter((mention) => mention.isWrong),
      inKey,
    ),
    column(
      "missing",
      `+ ${count(chain.missing, "missing mention")}`,
      "Not in this chain, but the key links them to its largest part.",
      chain.mainKey.mentions.filter((mention) => mention.chain !== chain),
      whereabouts,
    ),
  );
}
