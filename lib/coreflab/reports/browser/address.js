// The page's state lives in its address, so back, forward, reload and bookmarks all work.
// A fresh run numbers its stories and chains anew. So an address names one of a story's articles,
// or one of a chain's mentions, which mean the same when the page is made again.

const FILTERS = ["q", "kind", "sort", "singletons"];

/** Without a key the reader wants to know what happened, and with one what went wrong. */
const FIRST_VIEW = corpus.links ? "chains" : "stories";
const OFFERED_VIEWS = [
  "stories",
  ...(corpus.names.length ? ["names"] : []),
  "chains",
  "documents",
  ...(corpus.links ? ["errors"] : []),
];

const idsOf = (item) => (item.chains ?? [item]).map(({ id }) => id);

/** What an address opens in its view, or else in `unknown` what it names and the page lacks. */
function readPlace(view, given) {
  const { items = [], idFields = [], holding } = VIEWS[view] ?? {};
  const field = idFields.find((name) => given.has(name));
  if (field) {
    const id = given.get(field);
    const withId = (id) =>
      items.find((item) => (item.kind ?? field) === field && idsOf(item).includes(id));
    const chosen = withId(id) ?? withId(id.replace(/~\d+$/, "")); // "event-4~2" is in "event-4"
    return { chosen, unknown: chosen ? null : id };
  }
  if (!holding || !given.has("doc")) return {};
  const doc = corpus.documents.find(({ id }) => id === given.get("doc"));
  const mention = doc?.mentions.find(({ place }) => place.mention === given.get("mention"));
  const chosen = doc && holding(doc, mention);
  const unknown = chosen ? null : (doc && given.get("mention")) || given.get("doc");
  return { chosen, unknown, mention: view === "documents" ? mention : null };
}

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const oneOf = (name, values) => (values.includes(given.get(name)) ? given.get(name) : values[0]);
  const view = oneOf("view", [FIRST_VIEW, ...OFFERED_VIEWS]);
  const { chosen, unknown, mention } = readPlace(view, given);
  // The filter is off where it cannot be seen, and where it would hide what the address opens.
  const opened = (mention ?? chosen)?.kind;
  const kinds = VIEWS[view]?.hasNoKinds ? [] : opened ? [opened] : ["event", "entity"];
  return {
    view,
    q: given.get("q") ?? "",
    kind: oneOf("kind", ["", ...kinds]),
    sort: oneOf("sort", [...ORDERS.keys()]),
    singletons: oneOf("singletons", ["", "1"]),
    all: oneOf("all", ["", "1"]),
    chosen,
    unknown,
    mention,
  };
}

/** The address of a place, with the filters that are set now unless it has its own. */
function address(place) {
  const fields = { view: "", ...Object.fromEntries(FILTERS.map((f) => [f, state[f]])), ...place };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== ""))}`;
}

/** The same for a link in the content. Only a document, which shows its hits, takes a search along. */
function addressOf(place) {
  const keepsSearch = [state.view, "documents"].includes(place.view);
  return address(keepsSearch ? place : { q: "", ...place });
}

/** In a notebook's frame a bare "#…" means the notebook's address, so ours is spelled out. */
function go(hash, { replace = false } = {}) {
  if (replace) location.replace(location.href.split("#")[0] + hash);
  else location.hash = hash;
  render();
}
