// A span of text in its sentence.

const CONTEXT = 220; // characters on either side of a mention, at most
const CONTEXT_IN_A_ROW = 24;

/** `offset`, or the one before it if it would cut an emoji in half. */
const characterStart = (text, offset) => offset - (text.codePointAt(offset - 1) > 0xffff);

/** The position of the first of the sorted `values` that is greater than `value`. */
function firstAbove(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The sentences around a span; by the punctuation nearby, if the document lists none. */
function sentenceAround({ text, sentences }, start, end) {
  if (sentences.length) {
    const [first, last] = [firstAbove(sentences, start), firstAbove(sentences, end - 1)];
    // `sentences` alternates starts and ends, so an odd position is inside a sentence.
    return [first % 2 ? sentences[first - 1] : start, last % 2 ? sentences[last] : end];
  }
  const from = Math.max(0, start - CONTEXT);
  const before = [...text.slice(from, start).matchAll(/[.!?]["”’]?\s+|[。\n]/g)].at(-1);
  const after = /[.!?]["”’]?(?=\s|$)|[。\n]/.exec(text.slice(end, end + CONTEXT + 1));
  return [
    before ? from + before.index + before[0].length : 0,
    after ? end + after.index + after[0].length : text.length,
  ];
}

function abridged(text, limit = 2 * CONTEXT) {
  if (text.length <= limit) return text;
  const head = characterStart(text, limit / 2);
  const tail = characterStart(text, text.length - limit / 2);
  return `${text.slice(0, head)} … ${text.slice(tail)}`;
}

/** What `hitIn` found, in its sentence or its headline. */
const hitInContext = ({ doc, spans }, context) =>
  spans ? inSentence(doc, spans, "span.hit", context) : element("span.sentence", doc.headline);

/** Spans of a document in their sentence, each in an element made from `selector`. */
function inSentence(doc, spans, selector, context = CONTEXT) {
  const [{ text }, start, end] = [doc, spans[0][0], spans.at(-1)[1]];
  const [first, last] = sentenceAround(doc, start, end);
  let before = text.slice(Math.max(first, characterStart(text, start - context)), start);
  let after = text.slice(end, Math.min(last, characterStart(text, end + context)));
  if (first < start - context) before = `… ${before.replace(/^\S{0,20}\s/, "")}`;
  if (last > end + context) after = `${after.replace(/\s\S{0,20}$/, "")} …`;
  const marked = spans.flatMap(([left, right], i) => [
    i > 0 && abridged(text.slice(spans[i - 1][1], left)),
    element(selector, abridged(text.slice(left, right))),
  ]);
  return element("span.sentence", { dir: "auto" }, before, marked, after);
}
