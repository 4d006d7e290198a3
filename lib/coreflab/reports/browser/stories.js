// The stories view: a list of stories, and one story's timeline.

const NAMES_OF_A_STORY = 8;
const NAMES_IN_A_SEARCH = 3;
const EVENTS_AT_FIRST = 100;

/** With a search, the stories that have it in a headline come first, and then by their articles. */
function findStories({ q }) {
  const pattern = searchPattern(q);
  if (!pattern) return corpus.stories;
  const inHeadlines = (story) => story.documents.filter((d) => pattern.test(d.headline)).length;
  return corpus.stories
    .map((story) => {
      const articles = isId(q, story.id) ? Infinity : hitsIn(story.documents, pattern).length;
      return { story, articles, headlines: inHeadlines(story) };
    })
    .filter(({ articles }) => articles)
    .sort((a, b) => b.headlines - a.headlines || b.articles - a.articles)
    .map(({ story }) => story);
}

function storySummary(stories, state) {
  const found = state.q.trim() ? findNames(state) : [];
  const distinct = groupBy(found, (entity) => entity.name).map(([largest]) => largest);
  const links = distinct.slice(0, NAMES_IN_A_SEARCH).map((entity) => nameLink(entity));
  return dotted(count(stories.length, "story", "stories"), ...links);
}

function storyRow(story, { pattern }) {
  const hits = pattern ? hitsIn(story.documents, pattern) : [];
  const articles = count(story.documents.length, "article");
  return listRow(
    story,
    element("bdi.name.headline", story.headline),
    hits.length && element("bdi.others", hitInContext(hits[0], CONTEXT_IN_A_ROW)),
    element(
      "span.notes",
      element("span", hits.length ? `found in ${number(hits.length)} of ${articles}` : articles),
      dateRange(story.documents),
    ),
  );
}

function storyLink(story) {
  return element("a", { href: addressOf(story.place) }, element("bdi", story.headline));
}

function storyDetail(story, { all, q }, pane) {
  const pattern = searchPattern(q);
  const hits = pattern ? hitsIn(story.documents, pattern) : [];
  const inRole = (...roles) => story.events.filter((event) => roles.includes(event.role));
  const events = all ? inRole("news", null) : inRole("news");
  const others = inRole(null).length;
  function section(role, heading, hint) {
    const own = inRole(role);
    const rows = timeline(own, eventEntry, { first: 10 });
    const parts = [element("h3", heading), element("p.hint", hint), rows];
    return own.length && element(`section.${role}`, parts);
  }
  const toggle = element(
    "a.toggle",
    { href: address({ ...story.place, all: all ? "" : "1" }) },
    all ? "show the main ones" : `show all ${number(events.length + others)}`,
  );
  const chip = ({ entity, mentions }) => {
    const link = nameLink(entity, element("small", number(mentions)));
    link.className = "chip";
    return link;
  };
  return element(
    "article",
    element("a.back", { href: address({ view: "stories" }) }, "← All stories"),
    element("h2", { dir: "auto" }, story.headline),
    element(
      "p.notes",
      element("span", count(story.documents.length, "article")),
      dateRange(story.documents),
      element("code", story.id),
    ),
    element("p.chips", namesIn(story).slice(0, NAMES_OF_A_STORY).map(chip)),
    hits.length && [
      element("h3", `“${q.trim()}” stands in ${count(hits.length, "article")}`),
      element("div.hits", paged(hits, (hit) => hitRow(hit, q), { first: 3 })),
    ],
    element(
      "section.news",
      element("h3", "Timeline"),
      element("p.hint", dotted(count(events.length, "event"), others && toggle)),
      timeline(events, eventEntry, { first: EVENTS_AT_FIRST, size: EVENTS_AT_FIRST }),
    ),
    section("planned", "Planned", "What was still to come when its article was written"),
    section("background", "Background", "What happened long before the story"),
    element(
      "section.articles",
      element("h3", count(story.documents.length, "article")),
      timeline([...story.documents], articleEntry, { pane }),
    ),
  );
}

/** A story's named entities, each with its number of mentions there, the commonest first. */
function namesIn(story) {
  const named = story.documents.flatMap((doc) => doc.mentions.filter((m) => m.chain?.entity));
  const groups = largestFirst(groupBy(named, (mention) => mention.chain.entity));
  return groups.map((same) => ({ entity: same[0].chain.entity, mentions: same.length }));
}

/** Events or articles in order of time. A date is written once, beside its first entry. */
function timeline(entries, render, options) {
  const dates = entries.sort(oldestFirst).map(({ date, precision }) => dateWords(date, precision));
  const isDated = Boolean(entries[0]?.date);
  function row(entry, position) {
    const opensDate = isDated && dates[position] !== dates[position - 1];
    return element(
      opensDate ? "div.entry.opens" : "div.entry",
      isDated && element("time", { datetime: entry.date }, opensDate && dates[position]),
      render(entry),
    );
  }
  return element("div.timeline", paged(entries, row, options));
}

function articleEntry(doc) {
  return element(
    "div.report",
    element("a", { href: addressOf(doc.place) }, element("bdi", doc.headline)),
    sourceLink(doc),
  );
}

/** An event's sentence with its trigger marked, or the words that a person gave it. */
function eventLabel({ label: [before, trigger, after] }) {
  const marked = trigger && element("mark.event", trigger);
  return element("span.sentence", { dir: "auto" }, before, marked, after);
}

function eventEntry(event) {
  const { mention, label, reports } = event;
  const { chain, doc } = mention;
  const inArticle = { href: addressOf(mention.place) };
  return element(
    "div.happening",
    element("a.label.quotation", inArticle, eventLabel(event)),
    label.length === 1 && element("div.original", quotation(mention)),
    element(
      "p.notes",
      element("a.quiet", inArticle, element("bdi", abridged(doc.headline, 120))),
      dateRange([doc]),
      sourceLink(doc),
      reports > 1 && element("a", { href: addressOf(chain.place) }, count(reports, "report")),
      dateCaveat(event),
    ),
  );
}

function dateCaveat({ dateSource }) {
  if (dateSource === "correction") return element("span.tag", "date corrected");
  const title = "Its sentences give no date, so it has that of the first article to report it";
  return dateSource === "article" && element("span.tag", { title }, "date of the first report");
}
