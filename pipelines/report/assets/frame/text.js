// Comparing text whatever its script, width or case, and marking what matched.

const simplifiedForms = new Map(Object.entries(data.characters));
const traditional = new RegExp(`[${[...simplifiedForms.keys()].join("")}]`, "gu");
const simplified = (text) => text.replace(traditional, (old) => simplifiedForms.get(old));
const folded = (text) => simplified(text.normalize("NFKC").toLowerCase());
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const OPERATORS = new Map(
  Object.entries({ AND: "and & && + 且 并且", OR: "or | || 或 或者", NOT: "not - 非", "(": "(", ")": ")" }).flatMap(([name, forms]) =>
    forms.split(" ").map((form) => [form, name]),
  ),
);

/** A query as its brackets, operators, quoted phrases and words. Punctuation separates words. */
function queryTokens(query) {
  const shorthand = /"[^"]*"|(?<![^\s(-])['‘]([^'‘’"]+)['’](?![^\s)])|(?<=[一-鿿)"])([+&]|&&|AND|OR|NOT)(?=[一-鿿("])/g;
  const speltOut = (all, phrase, operator) => (phrase ? `"${phrase}"` : operator ? ` ${operator} ` : all);
  return query.normalize("NFKC").replace(/[“”「」]/g, '"').replace(shorthand, speltOut).match(/"[^"]*"?|[()-]|\|+|(?:[^\s()|",;、。!?《》]|(?<=\d),(?=\d))+/g) ?? [];
}

const operatorOf = (token) => OPERATORS.get(token?.toLowerCase()) ?? null;
const termOf = (token) => folded(token.replaceAll('"', "")).replace(/^[+*]+/, "").trim();

/** The words and phrases of a query that are worth marking in a headline. */
function searchedWords(query) {
  const tokens = queryTokens(query);
  return tokens.filter((token, index) => operatorOf(token) === null && operatorOf(tokens[index - 1]) !== "NOT").map(termOf).filter(Boolean);
}

/** A Latin term matches whole words only, or their start if it ends with a star. */
const termPattern = (term) => `${/^\w/.test(term) ? "\\b" : ""}${escaped(term.replace(/\*+$/, ""))}${/\w$/.test(term) ? "\\b" : ""}`;

function highlighted(text, terms) {
  if (!terms.length || !text) return text;
  let end = 0;
  return simplified(text).split(new RegExp(`(${terms.map(termPattern).join("|")})`, "i")).map(({ length }, index) => {
    const piece = text.slice(end, (end += length));
    return index % 2 ? h("mark", piece) : piece;
  });
}

/** A sentence with its `marks`, which are `[from, to]` in code points. */
function marked({ sentence, marks }) {
  const characters = [...sentence];
  const cuts = [0, ...marks.flat(), characters.length];
  return cuts.slice(1).map((end, index) => {
    const piece = characters.slice(cuts[index], end).join("");
    return index % 2 ? h("mark", piece) : piece;
  });
}
