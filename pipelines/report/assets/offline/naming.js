// Headlines and keywords for a part of a cluster, as in naming.py.

const NAMING_SAMPLE = 40;
const LONE_FIGURE = 0.17;
const ENOUGH_HEADLINES = 4;
const KEYWORDS = 8;

// Each article's row in the result, which decides whether it is sampled.
const rowOf = articles.skipped_rows.reduce((rows, skipped) => (rows.push((rows.at(-1) ?? -1) + skipped + 1), rows), []);

function storedName(level, cluster) {
  return { article: level.representative[cluster], headline: level.name.at(cluster), keywords: wordsIn(level.keywords.at(cluster)) };
}

/** The stored name if all that it was drawn from is `usable`, and otherwise one from the usable articles. */
function nameOf(level, cluster, usable) {
  const stored = storedName(level, cluster);
  const listed = usable.filter(isListed);
  const isWhole = weighed(usable) >= level.size[cluster];
  if (!listed.length || (isWhole && usable.includes(stored.article))) return stored;
  const fresh = nameFrom(listed);
  return level.renamed[cluster] ? { ...fresh, headline: stored.headline } : fresh;
}

/** The original whose keywords the others share the most. */
function nameFrom(usable) {
  const sample = sortedBy(usable, (article) => [articles.reprint[article], (rowOf[article] * 0.6180339887) % 1]).slice(0, NAMING_SAMPLE);
  const lists = new Map(sample.map((article) => [article, wordsIn(articles.keywords.at(article))]));
  const totals = new Map();
  for (const list of lists.values()) list.forEach((word, rank) => totals.set(word, (totals.get(word) ?? 0) + 1 / (3 + rank)));
  const shared = (article) => sum(lists.get(article).map((word, rank) => (1 / (3 + rank)) * (totals.get(word) - 1 / (3 + rank))));
  const figuresOf = (article) => articles.headline.at(article).split(/[^0-9.]+/).filter((piece) => /[0-9]/.test(piece));
  const uses = groupBy(sample.flatMap(figuresOf), (figure) => figure);
  const trust = (article) => (sample.length >= ENOUGH_HEADLINES && figuresOf(article).some((figure) => uses.get(figure).length === 1) ? LONE_FIGURE : 1);
  const [article] = sortedBy(sample, (each) => [articles.reprint[each], -(0.01 + shared(each)) * articles.merit[each] * trust(each)]);
  const keywords = sortedBy([...totals.keys()], (word) => [-totals.get(word)]).slice(0, KEYWORDS);
  return { article, headline: articles.headline.at(article), keywords };
}
