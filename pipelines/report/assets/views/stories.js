// The front page: the ranked stories, and under a search or for a client the matching articles too.

const STORIES_AT_FIRST = 30;
const BULLETINS_AT_FIRST = 10;
const ARTICLES_AT_FIRST = 30;
const SPARK_BINS = 28;
// In a collection that is longer than this, each story's sparkline has an axis of its own.
const SHARED_AXIS = 62 * DAY;

function ordersFor({ asked, isDated, isBounded }) {
  const hasStart = isBounded && (asked.period !== null || asked.since !== null);
  return ["top", isDated && "rising", hasStart && "new", isDated && "latest", (asked.q || asked.client) && "articles"].filter(Boolean);
}

async function storiesView(scope) {
  const { asked, sections } = scope;
  const order = ordersFor(scope).includes(state.order) ? state.order : "top";
  const lengths = { limit: place.lengths.stories ?? STORIES_AT_FIRST, bulletins: place.lengths.bulletins ?? BULLETINS_AT_FIRST };
  const ranking = { order: order === "articles" ? "top" : order, sections, section: sections && (state.section ?? null) };
  const namedId = storyNamedBy(asked.q);
  const [front, counts, hits, named] = await Promise.all([
    backend.stories({ ...asked, ...ranking, ...lengths }),
    asked.q && scope.isDated && backend.counts({ ...asked, by: COUNTED_BY.includes(state.by) ? state.by : null }),
    order === "articles" && backend.articles({ ...asked, limit: place.lengths.articles ?? ARTICLES_AT_FIRST }),
    namedId !== null && backend.card({ story: namedId }),
  ]);
  return () => {
    scope.terms = searchedWords(front.query ?? "");
    const draw = (card, index) => storyRow(card, index, scope, front.window, order);
    const list = hits ? articleList(hits, scope) : front.sections ? sectionLists(front.sections, draw) : rankedList(front, draw, order, scope);
    const content = [
      frontHeading(scope, front.window),
      searchNotice(front, asked.q),
      named && namedStory(named),
      counts && front.window.articles > 0 && countsPanel(counts, scope),
      h(
        ".columns",
        watchlistPanel(front.watchlist, scope),
        h(
          "section.panel.ranking",
          h("nav.orders", { "data-key": "orders" }, ordersFor(scope).map((name) => tab(t(`order_${name}`), { order: name }, name === order))),
          !(named && !front.window.articles) && list,
        ),
        h(
          "aside",
          scope.isDated && order !== "rising" && risingPanel(front, scope),
          scope.isDated ? !counts && volumePanel(front) : topicsPanel(),
          front.recurring.series > 0 && bulletinFold(front.recurring, draw, !front.stories.length && !front.sections?.length && order === "top"),
        ),
      ),
    ];
    return { title: asked.q ?? asked.client ?? periodName(scope, front.window), content, period: front.window };
  };
}

function periodName(scope, { since, as_of: end }) {
  if (!scope.isDated) return t("stories");
  if (since === null) return dayRange(overview.start, end);
  if (overview.least_step >= DAY) return dayRange(Math.min(end, Math.ceil(since / DAY) * DAY), end);
  const isWholeDays = since % DAY === 0 && (end + 1) % DAY === 0;
  return isWholeDays ? dayRange(since, end) : `${minuteOf(since)} – ${formatTime(end, { year: false, clock: true })}`;
}

function frontHeading(scope, period) {
  return h(
    "header.heading",
    h("h1", periodName(scope, period)),
    h(
      "p.facts",
      h("span", t("n_articles", period.articles)),
      h("span", t("n_stories", period.stories)),
      !scope.isDated && h("span", t("no_dates")),
      scope.asked.q && !editing && h("span", t("headlines_only")),
    ),
  );
}

function searchNotice({ query, suggestion }, asked) {
  if (suggestion) return h("p.notice", h("a.clear", { href: address({ q: suggestion }) }, t("try_query", null, { query: suggestion })));
  return query !== asked && h("p.notice", t("searched_as", null, { query }));
}

function rankedList(front, draw, order, scope) {
  if (front.stories.length) return fetchedList("stories", "ol.stories", front.stories, draw, front.more_stories);
  const widen = !front.window.articles && scope.isBounded && h("a.clear", { href: address(ALL_TIME) }, t("try_all_time"));
  return h("p.empty", t(order === "rising" ? whyNoneRising(front, scope) : "no_stories"), widen);
}

function sectionLists(sections, draw) {
  if (!sections.length) return h("p.empty", t("no_stories"));
  const section = ({ name, articles, stories, more_stories: more }) =>
    h(
      "section.section",
      h("h2", h("a", { href: address({ section: name ?? "(none)" }) }, name ?? t("no_section")), h("small", t("n_articles", articles))),
      h("ol.stories", stories.map(draw)),
      more > 0 && h("a.more", { href: address({ section: name ?? "(none)" }), "data-key": `section ${name}` }, t("more_stories", more)),
    );
  return pagedList("sections", "", sections, section, 20, 20);
}

function whyNoneRising(front, { isNarrowed }) {
  return front.rising_unknown ?? (isNarrowed ? "no_stories" : "none_rising");
}

/** The story whose number was searched for. It opens whatever the filters are. */
function namedStory({ story_id: id, headline, total_articles: articles }) {
  const link = h("a.headline", { href: storyAddress(id, { ...NO_FILTERS, period: "all" }) }, headline);
  const facts = h("p.facts", h("span", `${t("story")} ${id}`), h("b", t("n_articles", articles)));
  return h("ol.panel.stories.named", h("li.story", { "data-story": id, "data-key": `named ${id}` }, h(".body", link, facts)));
}

function storyRow(card, index, scope, period, order) {
  return h(
    "li.story",
    { "data-story": card.story_id, "data-key": `story ${card.story_id}` },
    h("span.rank", index + 1),
    h(
      ".body",
      h("a.headline", { href: storyAddress(card.story_id) }, highlighted(card.headline || "—", scope.terms)),
      h(
        "p.facts",
        statusBadges(card),
        countsOf(card),
        order === "rising" && h("span", growth(card)),
        order === "latest" && h("span", when(card.last_published)),
        keywordLine(card.keywords?.slice(0, 5)),
      ),
      underHeadline(card, scope),
    ),
    storySpark(card.points, period),
  );
}

function statusBadges(card) {
  return [
    card.watched.map((name) => badge("watched", `★ ${name}`)),
    card.status && badge(card.status),
    card.rising_score !== null && badge("rising", `↑ ${t("rising")}`),
    card.recurring && badge("recurring"),
  ];
}

/** What matched the search; or the story's sub-topics, if there is room for them; or else what is new in it. */
function underHeadline(card, { terms }) {
  if (card.match) {
    const { sentence, headline } = card.match;
    return sentence && sentence !== headline
      ? h("p.sentence", marked(card.match))
      : headline !== card.headline && h("p.development", highlighted(headline, terms));
  }
  const line = ({ headline, articles }) => h("li", h("span", headline), h("small", t("n_articles", articles)));
  if (card.outline.length > 1) return h("ol.outline", card.outline.map(line));
  const fresh = card.new_subtopics.find(({ headline }) => headline !== card.headline);
  return fresh && h("p.development.fresh", t("new_subtopic", null, fresh));
}

function storySpark(points, period) {
  if (!points.length) return null;
  const shared = sharedSpan(period);
  const [first, last] = shared ?? atLeastAWeek(busySpan(points), period.as_of);
  const [from, to] = [isoDay(first), isoDay(last)];
  const labels = last - first > SHARED_AXIS ? [from.slice(0, 7), to.slice(0, 7)] : [from, to.slice(5)];
  return h(
    ".trend",
    { title: dayRange(first, last) },
    sparkline(binned(points, axisOver(first, last, SPARK_BINS)), 2),
    !shared && h("small", labels.map((label) => h("span", label))),
  );
}

function atLeastAWeek([first, last], newest) {
  const end = Math.max(last, Math.min(first + 7 * DAY, newest));
  return [Math.min(first, end - 7 * DAY), end];
}

/** The axis that all stories share: the period with six times its length before it, or a short collection whole. */
function sharedSpan({ since, as_of: end }) {
  const last = Math.max(overview.start, Math.min(end, overview.end));
  if (since === null) return last - overview.start <= SHARED_AXIS ? [overview.start, last] : null;
  return [Math.min(last, Math.max(overview.start, since - 6 * (end - since))), last];
}

function growth({ rising_articles: count, rising_expected: expected }) {
  return expected ? t("against_expected", count, { expected }) : t("from_none", count);
}

function bulletinFold({ series, articles, stories }, draw, open) {
  const summary = `${t("n_bulletins", series)} · ${t("n_articles", articles)}`;
  const list = () => fetchedList("bulletins", "ol.stories", stories, draw, series - stories.length);
  return fold("bulletins", "details.panel.bulletins", summary, list, open);
}
