// Building blocks. A string only ever becomes a text node, so the corpus's markup stays text.

const byId = (id) => document.getElementById(id);

/** `element("a.row", {href}, ...children)`. Attributes are optional; absent children are skipped. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (value !== null) node.setAttribute(name, value);
    }
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const NUMBERS = new Intl.NumberFormat("en");
const number = (value) => NUMBERS.format(value);
const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
const dotted = (...parts) =>
  parts
    .filter(Boolean)
    .flatMap((part) => [" · ", part])
    .slice(1);
const empty = (...words) => element("p.empty", ...words);
const kindTag = (kind) => element(`span.kind.${kind}`, kind);
const wrongTag = (words) => element("span.tag.wrong", `✕ ${words}`);
const missingTag = (words) => element("span.tag.missing", `+ ${words}`);

/** A row of the list, which opens `item`. */
function listRow(item, ...children) {
  const attributes = { "data-item": item.index, tabindex: -1, href: address(item.place) };
  return element("a.row", attributes, ...children);
}

function bar(share) {
  const filled = element("span");
  filled.style.width = `${100 * share}%`;
  return element("span.bar", filled);
}

function confidenceMeter(value, title = "The model's confidence") {
  return value !== null && element("span.confidence", { title }, bar(value), value.toFixed(2));
}

/** An observer that calls `action` with a node that comes within a screen of being seen. */
function whenNear(pane, action) {
  return new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && action(entry.target)),
    { root: pane, rootMargin: "100% 0px" },
  );
}

/**
 * A list that shows its `first` items, then `size` more on request, or as `pane` scrolls.
 * In the second case Tab skips the button, which would move away as soon as it was seen.
 * The result's `showUpTo(position)` makes sure that the item at that position is there.
 */
function paged(items, render, { size = 40, first = size, pane = null } = {}) {
  const list = element("ul");
  const button = element("button.more", { type: "button", tabindex: pane && -1 });
  const observer = pane && whenNear(pane, extend);
  function extend() {
    const shown = list.children.length;
    const next = items.slice(shown, shown + (shown ? size : first));
    list.append(...next.map((item, n) => element("li", render(item, shown + n))));
    button.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    button.hidden = list.children.length === items.length;
    observer?.disconnect();
    if (!button.hidden) observer?.observe(button);
    return list.children[shown];
  }
  button.addEventListener("click", () => extend()?.querySelector("a")?.focus());
  list.addEventListener("focusin", ({ target }) => {
    if (pane && !button.hidden && list.lastChild.contains(target)) extend();
  });
  extend();
  function showUpTo(position) {
    while (list.children.length <= position && !button.hidden) extend();
  }
  return Object.assign(element("div.paged", list, button), { showUpTo });
}

/** A scrolling region. It keeps what it showed lately, so going back finds the same place. */
class Pane {
  static KEPT = 20;
  #kept = new Map();
  #current = null;

  constructor(node) {
    this.node = node;
    node.addEventListener("scroll", () => {
      if (this.#current && node.offsetParent) this.#current.top = node.scrollTop;
    });
  }

  /** Shows what `build` makes, unless something was made already for the same `inputs`. */
  show(inputs, build) {
    const name = JSON.stringify(inputs);
    const entry = this.#kept.get(name) ?? { content: build(), top: 0 };
    this.#kept.delete(name);
    this.#kept.set(name, entry);
    if (this.#kept.size > Pane.KEPT) this.#kept.delete(this.#kept.keys().next().value);
    if (entry !== this.#current) {
      this.#current = entry;
      this.node.replaceChildren(entry.content);
      this.node.scrollTop = entry.top;
    }
    return entry.content;
  }
}

/** Scrolls a node's pane to it if it is out of sight; unlike `scrollIntoView`, never a notebook. */
function reveal(node) {
  const pane = node?.closest("main > *");
  if (!pane) return;
  const [inner, outer] = [node.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}
