// The page's state lives in its address, so back, forward, reload and bookmarks all work.
// An address holds ids and offsets, which mean the same when the page is made again.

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

/** `chosen` is what the address opens in its view; `unknown` is its id if the page lacks it. */
function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const oneOf = (name, values) => (values.includes(given.get(name)) ? given.get(name) : values[0]);
  const view = oneOf("view", [FIRST_VIEW, ...OFFERED_VIEWS]);
  const { items = [], fields = [] } = VIEWS[view] ?? {};
  const field = fields.find((name) => given.has(name));
  const chosen = field && items.find((item) => item.place[field] === given.get(field));
  const isWanted = (mention) => mention.place.mention === given.get("mention");
  const isInDocument = view === "documents" && chosen && given.has("mention");
  return {
    view,
    q: given.get("q") ?? "",
    kind: oneOf("kind", ["", "event", "entity"]),
    sort: oneOf("sort", [...ORDERS.keys()]),
    singletons: oneOf("singletons", ["", "1"]),
    all: oneOf("all", ["", "1"]),
    chosen,
    unknown: field && !chosen ? given.get(field) : null,
    mention: (isInDocument && chosen.mentions.find(isWanted)) || null,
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
