// The chains view: a list of chains, and one chain's mentions.

const WORDINGS = 12; // shown above a chain's mentions

const leastConfident = (a, b) => (a.confidence ?? 2) - (b.confidence ?? 2);
const ORDERS = new Map([
  ["", () => 0],
  ["documents", (a, b) => b.documents - a.documents],
  ["confidence", leastConfident],
  ["errors", (a, b) => b.wrong + b.missing - a.wrong - a.missing],
]);

function chainList({ q, kind, sort, singletons }, pane) {
  const pattern = searchPattern(q);
  const matches = ({ id, mentions }) =>
    !pattern || pattern.test(id ?? "") || mentions.some((mention) => pattern.test(mention.text));
  const found = ofKind(corpus.chains, kind).filter(matches);
  const chains = found.filter((chain) => singletons || chain.size > 1);
  const order = ORDERS.get(sort);
  chains.sort((a, b) => order(a, b) || b.size - a.size);

  const largest = chains.reduce((most, chain) => Math.max(most, chain.size), 1);
  const hidden = found.length - chains.length;
  const showAll = { href: address({ view: "chains", singletons: "1" }) };
  return element(
    "div",
    element(
      "p.summary",
      dotted(
        count(chains.length, "chain"),
        hidden && element("a", showAll, `show ${count(hidden, "singleton")}`),
      ),
    ),
    paged(chains, (chain) => chainRow(chain, largest, pattern), { pane }),
  );
}

function chainRow(chain, largest, pattern) {
  const others = chain.wordings.slice(1).map(([mention]) => mention.text);
  if (pattern) others.sort((a, b) => pattern.test(b) - pattern.test(a));
  return element(
    `a.row.${chain.kind}`,
    {
      "data-item": chain.index,
      tabindex: -1,
      href: address({ view: "chains", chain: chain.index }),
    },
    element("bdi.name", abridged(chain.name)),
    element("span.size", { title: "Mentions" }, bar(chain.size / largest), number(chain.size)),
    others.length && element("bdi.others", abridged(others.slice(0, 6).join(", "))),
    element(
      "span.notes",
      kindTag(chain.kind),
      element("span", count(chain.documents, "doc")),
      confidenceMeter(chain.confidence, "Mean confidence"),
    ),
    chain.wrong + chain.missing > 0 &&
      element(
        "span.notes",
        chain.wrong && wrongTag(`${number(chain.wrong)} wrong`),
        chain.missing && missingTag(`${number(chain.missing)} missing`),
      ),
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
    const ordered = sort === "confidence" ? [...chosen].sort(leastConfident) : chosen;
    heading.textContent = pressed ? `Mentions worded “${chosen[0].text}”` : "Mentions";
    mentions.replaceChildren(paged(ordered, (m) => mentionRow(m, verdict(m)), { pane }));
  }
  list(chain.mentions);

  const rest = chain.wordings.length - WORDINGS;
  return element(
    "article",
    element("a.back", { href: address({ view: "chains" }) }, "← All chains"),
    element("h2", { dir: "auto" }, abridged(chain.name, 200)),
    chainFacts(chain),
    chips.length > 1 &&
      element("p.chips", chips, rest > 0 && element("small", `and ${number(rest)} more`)),
    chain.mainKey && chainAgainstKey(chain),
    heading,
    mentions,
  );
}

function chainAgainstKey(chain) {
  if (!chain.wrong && !chain.missing) return element("p.agrees", "✓ No wrong or missing links.");
  const column = (sort, title, explanation, mentions, note) =>
    mentions.length &&
    element(
      `section.column.${sort}`,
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
