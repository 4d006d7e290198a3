// Searching, in which case, accents and the shapes of quotes and dashes make no difference.

const ACCENTS = "[\\u0300-\\u036f]";
const OPTIONAL = "[\\u0300-\\u036f\\u02bb]"; // those, and the ʻokina that "Hawaii" leaves out
const LOOKALIKES = ["'’‘‛ʼʻʽʹ`´′＇", '"“”„', "-‐‑–—", "oøØ", "lłŁ", "dđĐ", "iı"];

/** From a character to all those that are searched as it, such as "e" to "eèéêë…". */
const VARIANTS = new Map(LOOKALIKES.flatMap((same) => [...same].map((one) => [one, same])));
const accent = new RegExp(ACCENTS, "g");
const unaccented = (character) => character.normalize("NFD").replace(accent, "");
for (let code = 0xc0; code < 0x2000; code++) {
  const character = String.fromCodePoint(code);
  const base = unaccented(character).toLowerCase();
  if (base.length === 1 && base !== character.toLowerCase()) {
    VARIANTS.set(base, (VARIANTS.get(base) ?? base) + character);
  }
}

/** A pattern for the words as typed, with any space between them; or null. */
function searchPattern(query, flags = "") {
  const escaped = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  function anyForm(character) {
    const base = unaccented(character).toLowerCase();
    const forms = character + (VARIANTS.get(base) ?? "");
    return base && `[${[...forms].map(escaped).join("")}]${OPTIONAL}*`;
  }
  const words = query.normalize().trim().split(/\s+/);
  const source = words.map((word) => [...word].map(anyForm).join("")).join("\\s+");
  return source ? new RegExp(source, `iu${flags}`) : null;
}

/** Where a pattern first stands in an article: `{doc, spans}`, without spans if in its headline. */
function hitIn(doc, pattern) {
  const found = pattern.exec(doc.text);
  if (found) return { doc, spans: [[found.index, found.index + found[0].length]] };
  return pattern.test(doc.headline) ? { doc, spans: null } : null;
}

const hitsIn = (documents, pattern) => documents.flatMap((doc) => hitIn(doc, pattern) ?? []);

/** An id is found only whole, so that "event-1" does not find "event-12". */
const isId = (query, id) => id !== null && id.toLowerCase() === query.trim().toLowerCase();
