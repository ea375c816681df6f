// The panels beside the ranking: the watchlist, what is rising, and the volume.

function risingPanel(front, scope) {
  if (!front.rising.length && scope.isNarrowed) return null;
  const item = (card) =>
    h(
      "li",
      { "data-rising": card.story_id, "data-key": `rising ${card.story_id}` },
      h("a", { href: storyAddress(card.story_id) }, card.headline),
      h("p.facts", h("span.up", "↑"), growth(card)),
    );
  return h(
    "section.panel.rising-panel",
    h("h2", t("rising")),
    front.rising.length ? h("ol.brief", front.rising.map(item)) : h("p.note", t(whyNoneRising(front, scope))),
    front.rising.length > 0 && h("p.note", t("rising_how", null, { since: when(front.rising_since) })),
  );
}

/** Each name's stories. A row opens its story at just the articles that it counts. */
function watchlistPanel(watchlist, { isNarrowed }) {
  const row = (client) => ({ story_id: id, headline, published, articles }) =>
    h(
      "li",
      { "data-key": `watched ${client} ${id}` },
      h("a", { href: storyAddress(id, { client }) }, headline),
      h("p.facts", h("span", when(published)), h("span", t("n_articles", articles))),
    );
  const entries = watchlist.filter(({ count }) => count).map(({ name, count, stories }) => [
    h("h3", h("a", { href: address({ client: name, order: "articles" }), "data-key": `client ${name}` }, `★ ${name}`), h("small", t("n_articles", count))),
    pagedList(`watched ${name}`, "ol.brief", stories, row(name), 3, 10),
  ]);
  // Under a filter, a name with no matches may still have been mentioned.
  const quiet = isNarrowed ? [] : watchlist.filter(({ count }) => !count).map(({ name }) => name);
  if (!entries.length && !quiet.length) return null;
  return h(
    "section.panel.watchlist",
    h("h2", t("watchlist")),
    entries,
    quiet.length > 0 && h("p.note", `${quiet.join(", ")} · ${t("no_mentions")}`),
  );
}

/** The full-colour bars, with the number in the note under them, add up to the heading's count. */
function volumePanel({ points, window: period }) {
  if (!points.length) return null;
  const axis = axisOver(...(sharedSpan(period) ?? busySpan(points)), 48);
  const bins = binned(points, axis);
  const bars = (part, shade, label) => ({ label, data: bins.map((bin) => bin[part]), backgroundColor: colour(shade), categoryPercentage: 0.9 });
  const off = period.articles - sum(bins, ([inside]) => inside);
  return panel(
    t("volume"),
    timeChart("bar", t("volume"), periodsOn(axis), [bars(0, "accent"), bars(1, "faint", t("before_window"))], number, pickDays),
    off > 0 && h("p.note", t("not_drawn", off)),
  );
}

/** With no dates to chart, the largest topics stand beside the stories, and filter them. */
function topicsPanel() {
  const item = ({ topic_id: id, words }) =>
    h("li", h("a", { href: address({ about: id }) }, words.join(" · ")), h("p.facts", `${t("topic")} ${id}`));
  return panel(t("topics"), h("ol.brief", overview.topics.map(item)));
}
