// The page's state lives in its address, so back, forward, reload and bookmarks all work.

const FILTERS = ["q", "kind", "sort", "singletons"];
const SEARCHES = new Map([
  ["chains", "Search mentions and chain ids"],
  ["documents", "Search text, ids and topics"],
  ["errors", "Search mentions"],
]);
const panes = Object.fromEntries(["list", "detail", "aside"].map((id) => [id, new Pane(byId(id))]));
let state;

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const oneOf = (name, values) => (values.includes(given.get(name)) ? given.get(name) : values[0]);
  const item = (name, items) => (/^\d+$/.test(given.get(name)) && items[+given.get(name)]) || null;
  const mention = item("mention", corpus.mentions);
  return {
    view: oneOf("view", ["chains", "documents", ...(corpus.links ? ["errors"] : [])]),
    q: given.get("q") ?? "",
    kind: oneOf("kind", ["", "event", "entity"]),
    sort: oneOf("sort", [...ORDERS.keys()]),
    singletons: oneOf("singletons", ["", "1"]),
    chain: item("chain", corpus.chains),
    doc: mention?.doc ?? item("doc", corpus.documents),
    mention,
  };
}

/** The address of a place, with the filters that are set now unless it has its own. */
function address(place) {
  const fields = { view: "", ...Object.fromEntries(FILTERS.map((f) => [f, state[f]])), ...place };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== ""))}`;
}

/** In a notebook's frame a bare "#…" means the notebook's address, so ours is spelled out. */
function go(hash, { replace = false } = {}) {
  if (replace) location.replace(location.href.split("#")[0] + hash);
  else location.hash = hash;
  render();
}

let rendered = null;

function render() {
  if (rendered === location.hash) return;
  rendered = location.hash;
  state = readState();
  const { view } = state;
  const chosen = { chains: state.chain, documents: state.doc }[view];
  const mention = view === "documents" ? state.mention : null;
  const focused = document.activeElement;
  document.body.dataset.view = view;
  document.body.classList.toggle("chosen", Boolean(chosen));
  document.body.classList.toggle("inspecting", Boolean(mention));
  renderControls();

  const inputs = [view, ...FILTERS.map((name) => state[name])];
  if (view === "errors") panes.detail.show(inputs, () => errorsDetail(state));
  else renderListAndDetail(inputs, chosen, mention);
  if (mention) {
    panes.aside.show([...inputs, mention.index], () => mentionDetail(state, byId("aside")));
  }

  const summary = byId(view === "errors" ? "detail" : "list").querySelector(".summary");
  if (byId("status").textContent !== summary.textContent) {
    byId("status").textContent = summary.textContent;
  }
  if (focused !== document.body && !focused.offsetParent) restoreFocus();
}

function renderListAndDetail(inputs, chosen, mention) {
  const [items, list, detail] =
    state.view === "chains"
      ? [corpus.chains, chainList, chainDetail]
      : [corpus.documents, documentList, documentDetail];
  const rows = [
    ...panes.list.show(inputs, () => list(state, byId("list"))).querySelectorAll(".row"),
  ];
  const item = chosen ?? items[rows[0]?.dataset.item];
  const current = rows.find((row) => +row.dataset.item === item?.index);
  for (const row of rows) {
    row.setAttribute("aria-current", row === current);
    row.tabIndex = row === (current ?? rows[0]) ? 0 : -1; // Tab leaves the list; arrows move in it
  }
  if (chosen) reveal(current);
  const content = panes.detail.show([...inputs, item?.index], () =>
    item ? detail(item, state, byId("detail")) : nothingToShow(items),
  );
  documentTexts.get(content)?.select(mention);
}

function nothingToShow(items) {
  if (!items.length) return empty(state.view === "chains" ? "No mentions." : "No documents.");
  if (state.q || state.kind) return empty(`No ${state.view} match the search and the filters.`);
  return empty("No two mentions are linked: every chain is a singleton.");
}

function renderControls() {
  for (const tab of byId("views").children) {
    tab.href = address({ view: tab.dataset.view });
    tab.setAttribute("aria-current", tab.dataset.view === state.view ? "page" : "false");
  }
  byId("search").placeholder = `${SEARCHES.get(state.view)}  ( / )`;
  if (byId("search").value !== state.q) byId("search").value = state.q;
  byId("kind").value = state.kind;
  byId("sort").value = state.sort;
  byId("singletons").checked = Boolean(state.singletons);
}

/** What had the keyboard is gone from the screen, so it goes to what took its place. */
function restoreFocus() {
  const places = [".text .selected", "#detail", ".row[aria-current=true]"];
  const nodes = places.map((selector) => document.querySelector(selector));
  nodes.find((node) => node?.offsetParent)?.focus({ preventScroll: true });
}

function setFilter(name, value, options) {
  const staying = state.view === "documents" && name === "kind" && state.doc;
  const place = { view: state.view, ...(staying && { doc: state.doc.index }), [name]: value };
  go(address(place), options);
}

function followLink(event) {
  const link = event.target.closest("a[href]");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!link || (wantsNewTab && window === window.top)) return;
  event.preventDefault();
  const intoMention = event.detail === 0 && link.closest(".text, #aside"); // by the keyboard
  go(link.getAttribute("href"));
  if (intoMention && state.mention) byId("aside").focus(); // Escape leads back to the text
}

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  const search = byId("search");
  if (key === "/" && target !== search) {
    search.focus();
    search.select();
  } else if (key === "Escape" && state.mention && target !== search) {
    const selected = document.querySelector(".text .selected");
    go(address({ view: "documents", doc: state.doc.index }));
    selected?.focus();
  } else if (key === "ArrowDown" && target === search) {
    byId("list").querySelector(".row")?.focus();
  } else if ((key === "ArrowDown" || key === "ArrowUp") && target.matches(".row")) {
    const side = key === "ArrowDown" ? "nextElementSibling" : "previousElementSibling";
    const row = target.parentNode[side]?.firstChild;
    row?.focus();
    // On a narrow screen the detail would take the list's place.
    if (row && byId("detail").offsetParent) go(row.getAttribute("href"), { replace: true });
  } else {
    return;
  }
  event.preventDefault();
}

function start() {
  const singletons = sum(corpus.chains, (chain) => chain.size === 1);
  byId("totals").textContent = [
    count(corpus.documents.length, "document"),
    count(
      sum(corpus.chains, (chain) => chain.size),
      "mention",
    ),
    count(corpus.chains.length - singletons, "chain"),
    count(singletons, "singleton"),
  ].join(" · ");
  document.querySelector("a[data-view=errors]").hidden = !corpus.links;
  if (!corpus.links) document.querySelector("option[value=errors]").remove();
  if (!corpus.hasConfidence) document.querySelector("option[value=confidence]").remove();

  let typing;
  byId("search").addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    // A search is one step in the history, however many letters it has.
    typing = setTimeout(() => setFilter("q", target.value, { replace: state.q !== "" }), 120);
  });
  for (const name of ["kind", "sort"]) {
    byId(name).addEventListener("change", ({ target }) => setFilter(name, target.value));
  }
  byId("singletons").addEventListener("change", ({ target }) => {
    setFilter("singletons", target.checked ? "1" : "");
  });
  document.addEventListener("click", followLink);
  document.addEventListener("keydown", pressKey);
  window.addEventListener("hashchange", render);
  render();
}

start();
