// The front page: the ranked stories, with the watchlist, what is rising and the volume beside them.

const STORIES_AT_FIRST = 30;
const FEW_STORIES = 15;
const SPARK_BINS = 28;
// Over a longer collection than this, each story's sparkline has an axis of its own.
const SHARED_AXIS = 62 * DAY;

function storiesView(scope) {
  const all = storiesIn(scope);
  // Bulletins fold away, unless the reader is searching for them.
  const isFolded = (card) => card.recurring && !scope.terms.length;
  const cards = all.filter((card) => !isFolded(card));
  const order = ["rising", "latest"].includes(state.order) && isDated ? state.order : "top";
  const ranked = inOrder(cards, order);
  const watched = watchedIn(scope);
  // A collection about one event, or a few, has room for their sub-topics on the front page.
  const outlined = scope.isBounded || scope.isNarrowed || cards.length > FEW_STORIES ? 0 : cards.length > 5 ? 3 : 8;
  const draw = (card, place) => storyRow(card, place, scope, { watched, order, outlined });
  const orders = ["top", "rising", "latest"].slice(0, isDated ? 3 : 1);
  const bulletins = all.filter(isFolded);
  const emptiness = order === "rising" ? whyNoneRising(scope) : "no_stories";
  const everywhere = address({ period: "all", from: null, to: null });
  const widen = !all.length && scope.isBounded && h("a.clear", { href: everywhere }, t("try_all_time"));
  return [
    headline(scope, all),
    h(
      ".columns",
      watchlistPanel(watched, scope),
      h(
        "section.panel.ranking",
        h("nav.orders", orders.map((name) => tab(t(name), { order: name }, name === order))),
        ranked.length ? pagedList("ol.stories", ranked, draw, STORIES_AT_FIRST) : h("p.empty", t(emptiness), widen),
      ),
      h(
        "aside",
        isDated && order !== "rising" && risingPanel(inOrder(cards, "rising"), scope),
        isDated ? volumePanel(scope) : topicsPanel(),
        bulletins.length > 0 && bulletinLine(bulletins, draw, !cards.length),
      ),
    ),
  ];
}

function whyNoneRising({ period, hasDates, isNarrowed }) {
  return hasDates ? "rising_elsewhere" : (period.rising_unknown ?? (isNarrowed ? "no_stories" : "none_rising"));
}

function headline(scope, cards) {
  const isCounted = !scope.hasDates && !scope.isNarrowed;
  const count = isCounted ? scope.period.articles : cards.reduce((sum, card) => sum + card.articles, 0);
  const [since, end] = [scope.since ?? whole.start, scope.end];
  const isWholeDays = scope.since === null || (since % DAY === 0 && (end + 1) % DAY === 0) || data.least_step >= DAY;
  const exact = () => `${formatTime(since, { clock: true })} – ${formatTime(end, { year: false, clock: true })}`;
  const firstDay = scope.since !== null && data.least_step >= DAY ? Math.ceil(since / DAY) * DAY : since;
  return h(
    "header.heading",
    h("h1", !isDated ? t("stories") : isWholeDays ? dayRange(firstDay, end) : exact()),
    h(
      "p.facts",
      h("span", t("n_articles", count)),
      h("span", t("n_stories", isCounted ? scope.period.story_count : cards.length)),
      !isDated && h("span", t("no_dates")),
    ),
  );
}

function storyRow(card, place, scope, { watched, order, outlined }) {
  const names = watched.filter((entry) => entry.stories.has(card.story)).map((entry) => entry.name);
  return h(
    "li.story",
    { "data-story": data.story_ids[card.story] },
    h("span.rank", place + 1),
    h(
      ".body",
      h("a.headline", { href: storyAddress(card.story) }, highlighted(card.headline, scope.terms)),
      h(
        "p.facts",
        names.map((name) => badge("watched", `★ ${name}`)),
        statusBadges(card),
        countsOf(card),
        order === "rising" && h("span", growth(card)),
        order === "latest" && h("span", when(card.last_published)),
        h("span.keywords", words(card.keywords).slice(0, 5).map((word) => h("span", word))),
      ),
      outlined ? outline(card.story, outlined) : developments(card, scope),
    ),
    storySpark(card.story, scope),
  );
}

function statusBadges(card) {
  return [card.status && badge(card.status), card.rising_score !== null && badge("rising", `↑ ${t("rising")}`), card.recurring && badge("recurring")];
}

/** Under a story's headline: what matched the filters, or else what is new in it. */
function developments(card, scope) {
  let lines = [];
  if (card.matches) {
    const found = card.matches.map((article) => articles.headline[article] ?? "");
    const isPlain = scope.terms.every((term) => folded(card.headline).includes(term)) && found.includes(card.headline);
    lines = isPlain ? [] : found.reverse();
  } else if (card.status && card.status !== "new") {
    const groups = [...groupBy(articlesOf.get(card.story) ?? [], (article) => articles.subtopic[article]).keys()];
    const fresh = groups.filter((subtopic) => isNewSubtopic(subtopic, scope));
    lines = fresh.sort((a, b) => subtopics.articles[b] - subtopics.articles[a]).map((each) => subtopics.headline[each]);
  }
  const shown = [...new Set(lines)].filter((line) => line !== card.headline).slice(0, card.matches ? 2 : 1);
  const kind = card.matches ? "p.development" : "p.development.fresh";
  return shown.map((line) => h(kind, card.matches ? highlighted(line, scope.terms) : t("new_subtopic", null, { headline: line })));
}

function outline(story, most) {
  const groups = unfolding(articlesOf.get(story) ?? []);
  const largest = new Set([...groups].sort((a, b) => b[1].length - a[1].length).slice(0, most));
  const line = ([subtopic]) =>
    h("li", h("span", subtopics.headline[subtopic]), h("small", t("n_articles", subtopics.articles[subtopic])));
  return groups.length > 1 && h("ol.outline", groups.filter((group) => largest.has(group)).map(line));
}

function highlighted(text, terms) {
  if (!terms.length) return text;
  const pattern = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  let end = 0;
  return simplified(text).split(new RegExp(`(${pattern})`, "i")).map(({ length }, place) => {
    const piece = text.slice(end, (end += length));
    return place % 2 ? h("mark", piece) : piece;
  });
}

function storySpark(story, scope) {
  const points = pointsOf(story);
  if (!points.length) return null;
  const shared = sharedSpan(scope);
  const [first, last] = shared ?? atLeastAWeek(busySpan(points));
  const axis = axisOver(first, last, SPARK_BINS);
  const [from, to] = [isoDay(first), isoDay(last)];
  const labels = last - first > SHARED_AXIS ? [from.slice(0, 7), to.slice(0, 7)] : [from, to.slice(5)];
  return h(
    ".trend",
    { title: dayRange(first, last) },
    sparkline(binned(points, axis), binsInScope(axis, scope), 2),
    !shared && h("small", labels.map((label) => h("span", label))),
  );
}

function atLeastAWeek([first, last]) {
  const end = Math.max(last, Math.min(first + 7 * DAY, whole.end));
  return [Math.min(first, end - 7 * DAY), end];
}

/** The scope with some of its past, or the whole collection if that is short. */
function sharedSpan({ since, end }) {
  if (since === null) return whole.end - whole.start <= SHARED_AXIS ? [whole.start, whole.end] : null;
  const last = Math.max(whole.start, Math.min(end, whole.end));
  return [Math.min(last, Math.max(whole.start, since - 6 * (end - since))), last];
}

function growth({ rising_articles: count, rising_expected: expected }) {
  return expected ? t("against_expected", count, { expected }) : t("from_none", count);
}

function risingPanel(cards, scope) {
  if (!cards.length && (scope.hasDates || scope.isNarrowed)) return null;
  const item = (card) =>
    h("li", h("a", { href: storyAddress(card.story) }, card.headline), h("p.facts", h("span.up", "↑"), growth(card)));
  return h(
    "section.panel.rising-panel",
    h("h2", t("rising")),
    cards.length ? h("ol.brief", cards.slice(0, 5).map(item)) : h("p.note", t(whyNoneRising(scope))),
    cards.length > 0 && h("p.note", t("rising_how", null, { since: when(scope.period.rising_since) })),
  );
}

function watchedIn(scope) {
  return data.watchlist.map(({ name, articles: listed }, place) => {
    const found = listed.filter(scope.holds).reverse();
    const count = scope.hasDates || scope.isNarrowed ? found.length : scope.period.mentions[place];
    return { name, count, stories: groupBy(found, storyOf) };
  });
}

function watchlistPanel(watched, { isNarrowed }) {
  function item([story, found]) {
    const title = articles.headline[found[0]];
    const link = story < 0 ? title : h("a", { href: storyAddress(story, { at: found[0] }) }, title);
    return h("li", link, h("p.facts", h("span", when(articles.published[found[0]])), h("span", t("n_articles", found.length))));
  }
  const entries = watched.filter(({ count }) => count).map(({ name, count, stories }) => [
    h("h3", `★ ${name}`, h("small", t("n_articles", count))),
    pagedList("ol.brief", [...stories].sort((a, b) => b[1].length - a[1].length), item, 3, 10),
  ]);
  // A name that a filter hides may well have been mentioned.
  const quiet = isNarrowed ? [] : watched.filter(({ count }) => !count).map(({ name }) => name);
  if (!entries.length && !quiet.length) return null;
  return h(
    "section.panel.watchlist",
    h("h2", t("watchlist")),
    entries,
    quiet.length > 0 && h("p.note", `${quiet.join(", ")} · ${t("no_mentions")}`),
  );
}

function volumePanel(scope) {
  const everything = pointsAt(allArticles).concat(unlisted.time.map((time, cell) => [time, unlisted.count[cell]]));
  if (!everything.length) return null;
  const axis = axisOver(...(sharedSpan(scope) ?? busySpan(everything)), 48);
  const points = scope.isNarrowed ? pointsAt(allArticles.filter(scope.accepts)) : everything;
  const [strong, faint] = [colour("accent"), colour("faint")];
  const backgroundColor = binsInScope(axis, scope).map((inside) => (inside ? strong : faint));
  const bars = { data: binned(points, axis), backgroundColor, categoryPercentage: 0.9 };
  const pick = (first, last) => go({ from: isoDay(first), to: isoDay(last) });
  return panel(t("volume"), timeChart("bar", t("volume"), axis, bars, number, pick));
}

/** With no dates to chart, the largest topics stand beside the stories, and filter them. */
function topicsPanel() {
  const { topic_id: ids, share } = data.topics;
  const item = (topic) =>
    h(
      "li",
      h("a", { href: address({ about: ids[topic] }) }, topicName(topic, 4)),
      h("p.facts", h("span", `${t("topic")} ${ids[topic]}`), h("span", percent(share[topic]))),
    );
  return panel(t("topics"), h("ol.brief", topicsBySize().slice(0, 10).map(item)));
}

function bulletinLine(cards, draw, open) {
  const count = cards.reduce((sum, card) => sum + card.articles, 0);
  const summary = `${t("n_bulletins", cards.length)} · ${t("n_articles", count)}`;
  return fold("details.panel.bulletins", summary, () => pagedList("ol.stories", cards, draw, 10), open);
}
