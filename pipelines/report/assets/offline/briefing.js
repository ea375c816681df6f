// The counts, marks and order of the stories of one period, as in briefing.py and ranking.py.

class Briefing {
  /** `isChosen(article)` is a filter. `sent` marks the articles of earlier briefings, where those set the period. */
  constructor(period, isChosen = null, sent = null) {
    Object.assign(this, { period, sent, isNarrowed: isChosen !== null, isChosen: isChosen ?? (() => true) });
    this.known = Uint8Array.from(timeOf, (time) => period.knows(time));
    for (const versions of versionsOf.values()) {
      const published = sortedBy(versions.filter((article) => this.known[article]), (article) => [Number.isNaN(timeOf[article]) ? -Infinity : timeOf[article]]);
      for (const outdated of published.slice(0, -1)) this.known[outdated] = 0;
    }
    this.inPeriod = this.known.map((isKnown, article) => isKnown && (sent ? sent[article] === 0 : period.holds(timeOf[article])));
    this.inside = this.inPeriod.map((holds, article) => holds && this.isChosen(article));
    this.shown = everyArticle.filter((article) => this.inside[article] && !isHidden(article));
    this.counts = remembering((story) => this.count(stories, story));
    this.subtopicCounts = remembering((subtopic) => this.count(subtopics, subtopic));
    this.rising = remembering(() => findRising(period, everyArticle.filter((article) => this.known[article])));
    this.mentions = remembering((client) => data.watchlist[client].filter(({ article }) => this.inside[article]));
    this.active = remembering(() => sortedBy([...new Set(this.shown.map((article) => stories.of[article]))].filter((story) => story >= 0), (story) => [story]));
  }

  time = (article) => this.period.credible(timeOf[article]);
  believed = (article) => (articles.misdated[article] ? NaN : this.time(article));
  newestFirst = (some) => sortedBy(some, (article) => [-this.time(article)]);

  window() {
    const isCovered = (article) => (this.sent ? this.period.knows(timeOf[article]) : this.period.holds(timeOf[article]));
    return {
      since: onClock(this.period.since),
      since_last: this.sent !== null,
      as_of: onClock(this.period.end),
      articles: weighed(this.shown),
      stories: this.active().length,
      undated_left_out: weighed(everyArticle.filter((article) => Number.isNaN(timeOf[article]) && !isCovered(article) && this.isChosen(article))),
    };
  }

  count(level, cluster) {
    const members = level.members[cluster];
    const [known, inside] = [this.known, this.inside].map((mask) => members.filter((article) => mask[article]));
    const born = (article) => least(versionsOf.get(firstVersionOf(article)) ?? [article], this.believed);
    const first = least(known, born);
    const firsts = known.filter((article) => isListed(article) && born(article) === first);
    return {
      known,
      inside,
      articles: weighed(inside),
      sources: distinctCount(inside, articles.source),
      reprints: inside.filter(isReprint).length,
      total_articles: weighed(known),
      first,
      firstReport: firsts.find((article) => !isReprint(article)) ?? firsts[0] ?? -1,
      latest: greatest(inside, this.time),
      status: inside.length ? this.status(members, inside) : null,
    };
  }

  status(members, inside) {
    const { period, sent } = this;
    if (period.since === null && sent === null) return null;
    const earlier = members.filter((article) => (sent ? sent[article] !== 0 && period.knows(timeOf[article]) : this.believed(article) < period.since));
    if (!earlier.length) return "new";
    const silence = least(inside, this.time) - greatest(earlier, this.time);
    return silence >= Math.max(data.rules.SILENCE, period.length ?? 0) ? "revived" : "continuing";
  }

  score(story) {
    const { articles: count, inside, sources, total_articles: total } = this.counts(story);
    const nearby = sum(relatedOf(story), (other) => (stories.recurring[other] ? 0 : this.counts(other).articles));
    const signs = [sources, distinctCount(inside, subtopics.of), 1 + total - count, 1 + nearby];
    return rounded(count + sum(signs.map((sign, index) => data.rules.WEIGHTS[index] * Math.log2(Math.max(sign, 1)))), 6);
  }

  inOrder(some, order) {
    const rising = order === "rising" && this.rising().stories;
    return sortedBy(rising ? some.filter((story) => rising.has(story)) : some, (story) => {
      const { latest, reprints } = this.counts(story);
      const first = rising ? -rising.get(story).score : order === "latest" ? -latest : 0;
      return [first, -this.score(story), reprints, -latest, story];
    });
  }

  /** The period's stories that are news, or else those that are `recurring` bulletins. */
  ranked(order, recurring = false) {
    return this.inOrder(this.active().filter((story) => Boolean(stories.recurring[story]) === recurring), order);
  }

  risingFacts() {
    return { rising_since: onClock(this.rising().since), rising_unknown: this.rising().unknown };
  }

  mentionCount(client) {
    return this.mentions(client).length;
  }

  /** A story's name and numbers. `article` is the one that it is named after. */
  card(story) {
    const counts = this.counts(story);
    const rising = stories.recurring[story] ? undefined : this.rising().stories.get(story);
    return {
      ...nameOf(stories, story, this.namers(counts)),
      ...described(counts),
      rising_score: rising ? rounded(rising.score, 2) : null,
      rising_articles: rising ? rising.count : null,
      rising_expected: rising ? rounded(rising.expected, 1) : null,
    };
  }

  /** The articles to name a story from. If none of the period's is listed, the last listed one before it stands in. */
  namers({ inside, known }) {
    if (!inside.length) return known;
    return inside.some(isListed) ? inside : this.newestFirst(known.filter(isListed)).slice(0, 1);
  }

  subtopicCard(subtopic) {
    const counts = this.subtopicCounts(subtopic);
    // A page that lists only some of a sub-topic's articles still has its stored name and size.
    const isStored = overview.listed && subtopics.size[subtopic] > 0 && this.period.as_of === null;
    const { headline, keywords } = isStored ? storedName(subtopics, subtopic) : nameOf(subtopics, subtopic, counts.known);
    const size = isStored && { total_articles: subtopics.size[subtopic] };
    return { subtopic_id: subtopics.id[subtopic], headline, keywords, ...described(counts), ...size };
  }

  subtopicsOf(story) {
    return [...new Set(this.counts(story).known.map((article) => subtopics.of[article]))].filter((subtopic) => subtopic >= 0).sort((a, b) => a - b);
  }

  /** The names on the watchlist that a story is largely about. A passing mention counts as half. */
  watched(story) {
    const weight = (client) => sum(this.mentions(client), ({ article, about }) => (stories.of[article] !== story ? 0 : about ? 1 : 0.5));
    return overview.clients.filter((_, client) => weight(client) > 0 && weight(client) >= data.rules.STARRED_SHARE * this.counts(story).articles);
  }
}

function distinctCount(some, column) {
  return new Set(some.map((article) => column[article]).filter((value) => value >= 0)).size;
}

function described({ status, articles: count, sources, reprints, total_articles, first, latest }) {
  return { status, articles: count, sources, reprints, total_articles, first_published: onClock(first), last_published: onClock(latest) };
}

/** One of the page's own periods, which Python has ranked and named from all its articles, listed or not. */
class ShippedBriefing extends Briefing {
  constructor(shipped) {
    super(new Period(shipped.bounds), null, shipped.sent);
    this.shipped = shipped;
    this.cardAt = new Map(Array.from(shipped.cards.story, (story, index) => [story, index]));
  }

  window() {
    return this.shipped.window;
  }

  ranked(order, recurring = false) {
    return Array.from(this.shipped[recurring ? "bulletins" : "ranked"][order]);
  }

  risingFacts() {
    return { rising_since: onClock(this.shipped.rising_since), rising_unknown: this.shipped.rising_unknown };
  }

  mentionCount(client) {
    return this.shipped.mentions[client];
  }

  card(story) {
    if (!this.cardAt.has(story)) return super.card(story);
    const row = Object.fromEntries(Object.entries(this.shipped.cards).map(([name, column]) => [name, column.at(this.cardAt.get(story))]));
    const name = row.has_stored_name ? storedName(stories, story) : { headline: row.headline, keywords: wordsIn(row.keywords) };
    const rising = ["rising_score", "rising_articles", "rising_expected"].map((key) => [key, Number.isNaN(row[key]) ? null : row[key]]);
    return { ...name, article: row.named_for, ...described({ ...row, status: row.status || null }), ...Object.fromEntries(rising) };
  }
}
