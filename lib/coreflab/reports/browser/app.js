// The views put on the screen, and the controls and keys that move between them.

/**
 * `holding` gives the item that has an address's document and mention, and `idFields` name one by
 * its id in the tables. `find` gives those that pass the filters, in order.
 */
const VIEWS = {
  stories: {
    items: corpus.stories,
    holding: (doc) => doc.story,
    idFields: ["story"],
    hasNoKinds: true,
    hint: "Search headlines and text",
    find: findStories,
    summary: storySummary,
    row: storyRow,
    detail: storyDetail,
  },
  names: {
    items: corpus.names,
    holding: (doc, mention) => mention?.chain?.entity,
    idFields: ["entity"],
    hasNoKinds: true,
    hint: "Search people, organisations and places",
    find: findNames,
    summary: (found) => count(found.length, "name"),
    row: nameRow,
    detail: nameDetail,
  },
  chains: {
    items: corpus.chains,
    holding: (doc, mention) => mention?.chain,
    idFields: ["event", "entity"],
    hint: "Search mentions and chain ids",
    find: findChains,
    summary: chainSummary,
    row: chainRow,
    detail: chainDetail,
  },
  documents: {
    items: corpus.documents,
    holding: (doc) => doc,
    hint: "Search text, titles, ids and topics",
    find: findDocuments,
    summary: (found) => count(found.length, "document"),
    row: documentRow,
    detail: documentDetail,
  },
};
const ROWS_TO_THE_CHOSEN = 500; // at most: an item further down is open without its row

const panes = Object.fromEntries(["list", "detail", "aside"].map((id) => [id, new Pane(byId(id))]));
const focusAt = new Map(); // from an address to what had the keyboard when it was left
let state;
let rendered = null;
let shown = null; // the item in the detail pane: the chosen one, or else the list's first

function render({ isReturn = false } = {}) {
  if (rendered === location.hash) return;
  const focused = document.activeElement;
  const left = { pane: focused.closest("main > *"), piece: selectedPiece(), item: shown };
  const wasToggle = focused.matches(".toggle");
  focusAt.set(rendered, focused);
  rendered = location.hash;
  state = readState();
  const { view, chosen, unknown, mention } = state;
  document.body.dataset.view = view;
  document.body.classList.toggle("chosen", Boolean(chosen || unknown));
  document.body.classList.toggle("inspecting", Boolean(mention));
  renderControls();
  renderTitle();

  const inputs = [view, ...FILTERS.map((name) => state[name])];
  shown = null;
  if (view === "errors") panes.detail.show(inputs, () => errorsDetail(state));
  else renderListAndDetail(VIEWS[view], inputs);
  if (mention) {
    panes.aside.show([...inputs, mention.place], () => mentionDetail(state, byId("aside")));
  }

  const summary = byId(view === "errors" ? "detail" : "list").querySelector(".summary");
  if (byId("status").textContent !== summary.textContent) {
    byId("status").textContent = summary.textContent;
  }
  const earlier = isReturn && focusAt.get(rendered);
  if (earlier?.offsetParent) earlier.focus({ preventScroll: true });
  else if (wasToggle && !isReturn) focusOn(document.querySelector(".toggle"));
  else if (focused !== document.body && !focused.offsetParent) restoreFocus(left);
}

/** The result's `rowOf(item)` lengthens the list as far as that item, and gives its row. */
function buildList(view) {
  const found = view.find(state);
  const largest = found.reduce((most, item) => Math.max(most, item.size ?? 0), 1);
  const context = { q: state.q, pattern: searchPattern(state.q), largest };
  const rows = paged(found, (item) => view.row(item, context), { pane: byId("list") });
  function rowOf(item) {
    const position = found.indexOf(item);
    if (position < ROWS_TO_THE_CHOSEN) rows.showUpTo(position);
    return rows.querySelectorAll(".row")[position];
  }
  const summary = element("p.summary", view.summary(found, state));
  return Object.assign(element("div", summary, rows), { rowOf });
}

function renderListAndDetail(view, inputs) {
  const { chosen, unknown, all, mention } = state;
  const list = panes.list.show(inputs, () => buildList(view));
  list.rowOf(chosen);
  const rows = [...list.querySelectorAll(".row")];
  const item = chosen ?? (unknown ? null : view.items[rows[0]?.dataset.item]);
  shown = item;
  const current = rows.find((row) => +row.dataset.item === item?.index);
  for (const row of rows) {
    row.setAttribute("aria-current", row === current);
    row.tabIndex = row === (current ?? rows[0]) ? 0 : -1; // Tab leaves the list; arrows move in it
  }
  if (chosen) reveal(current);
  const content = panes.detail.show([...inputs, item?.index, unknown, all], () =>
    item ? view.detail(item, state, byId("detail")) : nothingToShow(view.items),
  );
  documentTexts.get(content)?.select(mention);
}

function nothingToShow(items) {
  if (!items.length) return empty(state.view === "chains" ? "No mentions." : "No documents.");
  if (state.unknown) {
    const list = element("a", { href: address({ view: state.view }) }, `See all ${state.view}.`);
    return empty("This page has nothing with the id ", element("code", state.unknown), ". ", list);
  }
  if (state.q || state.kind) return empty(`No ${state.view} match the search and the filters.`);
  return empty("No two mentions are linked: every chain is a singleton.");
}

/** Tabs, bookmarks and the history are told apart by what is open. */
function renderTitle() {
  const { view, chosen, mention, q } = state;
  const open = [mention?.text, chosen?.name ?? (q.trim() && `“${q.trim()}”`)].filter(Boolean);
  const tab = byId("views").querySelector(`[data-view=${view}]`).textContent;
  const name = document.querySelector("h1").textContent;
  document.title = [...open.map((words) => abridged(words, 80)), tab, name].join(" · ");
}

function renderControls() {
  for (const tab of byId("views").children) {
    tab.href = address({ view: tab.dataset.view });
    tab.setAttribute("aria-current", tab.dataset.view === state.view ? "page" : "false");
  }
  byId("search").placeholder = `${VIEWS[state.view]?.hint ?? "Search mentions"}  ( / )`;
  if (byId("search").value !== state.q) byId("search").value = state.q;
  byId("kind").value = state.kind;
  byId("kind").hidden = Boolean(VIEWS[state.view]?.hasNoKinds);
  byId("sort").value = state.sort;
  byId("singletons").checked = Boolean(state.singletons);
}

const selectedPiece = () => document.querySelector(".text .selected");

/** What had the keyboard is gone from the screen, so it goes to what took its place. */
function restoreFocus(left) {
  const list = byId("list");
  const row = list.firstChild?.rowOf(left.item) ?? list.querySelector(".row[tabindex='0']");
  const panes = left.pane === list ? [row, byId("detail")] : [byId("detail"), row];
  focusOn([selectedPiece(), left.piece, ...panes].find((node) => node?.offsetParent));
}

function focusOn(node) {
  node?.focus({ preventScroll: true });
  if (node !== byId("detail")) reveal(node);
}

/** The item that stays open when a filter changes: the open one, unless it is filtered out. */
function itemToKeep(name, value) {
  const isNewSearch = name === "q" && !state.q.includes(value);
  const isSeen = (id) => Boolean(byId(id).offsetParent); // a narrow screen has one pane
  const narrowsTheList = isNewSearch || (name === "kind" && value !== "");
  if (isNewSearch && !state.chosen) return null; // the first row follows a search as it is typed
  if (isNewSearch && !isSeen("list") && !state.mention) return null; // or it would hide the results
  const open = state.chosen ?? (isSeen("detail") ? shown : null);
  if (!open || !narrowsTheList) return open;
  const found = VIEWS[state.view].find({ ...state, singletons: "1", [name]: value });
  return found.includes(open) ? open : null;
}

function setFilter(name, value, options) {
  const item = itemToKeep(name, value);
  const keepsMention = name === "kind" && (value === "" || value === state.mention?.kind);
  const open = (keepsMention && item && state.mention) || item;
  const place = open && { ...open.place, all: state.all };
  go(address({ view: state.view, ...place, [name]: value }), options);
}

let typed = null; // the step in the history that typing made, and whether it took letters away

/** A search is one step in the history, however many letters it has. The next is another step. */
function typeSearch(query) {
  const adds = query.startsWith(state.q);
  const isDeleting = !adds && state.q.startsWith(query);
  const goesOn = typed?.hash === location.hash && (adds || typed.isDeleting);
  setFilter("q", query, { replace: goesOn });
  typed = { hash: location.hash, isDeleting };
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.button === 1;
  // From a notebook's frame, a new tab would open the notebook.
  if (!link || event.button > 1 || (wantsNewTab && window === window.top)) return;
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
    const selected = selectedPiece();
    go(address(state.chosen.place));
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
    count(corpus.stories.length, "story", "stories"),
    count(corpus.documents.length, "document"),
    count(
      sum(corpus.chains, (chain) => chain.size),
      "mention",
    ),
    count(corpus.chains.length - singletons, "chain"),
    count(singletons, "singleton"),
  ].join(" · ");
  for (const tab of byId("views").children) tab.hidden = !OFFERED_VIEWS.includes(tab.dataset.view);
  if (!corpus.links) document.querySelector("option[value=errors]").remove();
  if (!corpus.hasConfidence) document.querySelector("option[value=confidence]").remove();

  let typing;
  byId("search").addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => typeSearch(target.value), 120);
  });
  for (const name of ["kind", "sort"]) {
    byId(name).addEventListener("change", ({ target }) => setFilter(name, target.value));
  }
  byId("singletons").addEventListener("change", ({ target }) => {
    setFilter("singletons", target.checked ? "1" : "");
  });
  document.addEventListener("click", followLink);
  document.addEventListener("auxclick", followLink);
  document.addEventListener("keydown", pressKey);
  window.addEventListener("hashchange", () => render({ isReturn: true }));
  render();
}

start();
