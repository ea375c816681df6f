// Searching the listed articles' headlines and keywords, with the operators of the full-text search.

const listedArticles = everyArticle.filter(isListed);
const searchTexts = remembering(() => listedArticles.map((article) => folded(`${articles.headline.at(article)}\t${articles.keywords.at(article)}`)));
const vocabulary = remembering(() => new Set(searchTexts().flatMap((text) => text.split("\t").slice(1))));

/** A test of a folded text. A query that is still being typed, with a bracket or a quotation open, is closed. */
function queryTest(query) {
  const tokens = queryTokens(query).reverse();
  const next = () => operatorOf(tokens.at(-1));
  function operand() {
    const token = tokens.pop();
    if (token === undefined) return null;
    if (operatorOf(token) === "NOT") return ((inner) => inner && ((text) => !inner(text)))(operand());
    if (operatorOf(token) === "(") return ((inner) => (tokens.pop(), inner))(alternatives());
    const pattern = operatorOf(token) === null && termOf(token) && new RegExp(termPattern(termOf(token)));
    return pattern && ((text) => pattern.test(text));
  }
  function alternatives() {
    const choices = [[]];
    while (tokens.length && next() !== ")") next() === "OR" ? (tokens.pop(), choices.push([])) : choices.at(-1).push(operand());
    const tests = choices.map((parts) => parts.filter(Boolean)).filter((parts) => parts.length);
    return (text) => tests.some((parts) => parts.every((test) => test(text)));
  }
  return alternatives();
}

/** Whether each listed article matches, or has the query as its id. */
function matching(query) {
  const test = queryTest(query);
  return listedArticles.map((article) => test(searchTexts()[article]) || articles.id.at(article) === query);
}

/** A run of Chinese as two or more of the articles' keywords, the longest first, or null if it is not made of them. */
function keywordsOf(run) {
  const from = remembering((start) => {
    if (start === run.length) return [];
    for (let end = Math.min(run.length - (start === 0), start + 8); end > start + 1; end--) {
      const rest = vocabulary().has(run.slice(start, end)) && from(end);
      if (rest) return [run.slice(start, end), ...rest];
    }
    return null;
  });
  return from(0);
}

/** What is searched for and what is suggested, as the server's Question decides. 西昌火灾 may become 西昌 火灾. */
function searchFor(asked) {
  const apart = asked.replace(/"[^"]*"?|“[^”]*”?|(-?)(\p{Script=Han}{4,})/gu, (all, minus, run) => (run && !minus && keywordsOf(simplified(run))?.join(" ")) || all);
  const [found, foundApart] = [matching(asked), apart === asked ? [] : matching(apart)];
  if (sum(foundApart) <= sum(found)) return { query: asked, suggestion: null, found };
  return sum(found) ? { query: asked, suggestion: apart, found } : { query: apart, suggestion: null, found: foundApart };
}

/** The briefing's articles in each day, week or month, as in counts.py. */
function countsOverTime(briefing, by) {
  const dated = everyArticle.filter((article) => briefing.inPeriod[article] && isListed(article) && !Number.isNaN(briefing.time(article)));
  const span = greatest(dated, briefing.time) - least(dated, briefing.time) || 0;
  by ??= span < 100 * DAY ? "day" : span < 700 * DAY ? "week" : "month";
  function startOf(article) {
    const [day, date] = [Math.floor(clockOf(article) / DAY), dateOf(clockOf(article))];
    if (by === "month") return Date.UTC(date.getUTCFullYear(), date.getUTCMonth()) / 1000;
    return DAY * (by === "day" ? day : day - ((date.getUTCDay() + 6) % 7));
  }
  const groups = groupBy(dated, startOf);
  const periods = [];
  for (let start = least(groups.keys(), Number), last = greatest(groups.keys(), Number); start <= last; start = periodAfter(start, by)) {
    const all = groups.get(start) ?? [];
    const count = all.filter((article) => briefing.inside[article] && !isHidden(article)).length;
    periods.push({ start, articles: count, total: all.length, share: all.length ? count / all.length : null });
  }
  return { by, periods, undated: weighed(briefing.shown) - sum(periods, (each) => each.articles) };
}
