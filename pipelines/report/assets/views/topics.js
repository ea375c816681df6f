// The topics: a map, one topic in detail, all of them in brief, and the curve that chose their number.

let topics = null;

const topicName = (topic, count = 3) => topics.words[topic].slice(0, count).join(" · ");
const topicAddress = (topic) => address({ topic: topics.topic_id[topic] });
const topicsBySize = () => [...topics.share.keys()].sort((a, b) => topics.share[b] - topics.share[a]);

async function topicsView() {
  const fetched = await backend.topics();
  return () => {
    topics = fetched;
    const { topic_id: ids, curve } = topics;
    const bySize = topicsBySize();
    const chosen = bySize.find((topic) => String(ids[topic]) === state.topic) ?? bySize[0];
    const map = panel(t("topic_map"), topicMap(bySize, chosen), h("p.note", t("topic_map_about")));
    return {
      title: state.topic ? `${t("topic")} ${ids[chosen]} ${topicName(chosen)}` : t("topics"),
      content: [
        h("header.heading", h("h1", t("n_topics", ids.length)), h("p.facts", t("topics_about"))),
        // On a phone these two are one above the other, and a topic that was asked for must be the first.
        h(state.topic ? ".halves.chosen-first" : ".halves", map, topicDetail(chosen)),
        curve?.length > 0 && curvePanel(curve),
        h("h2.section", t("all_topics")),
        pagedList("topics", ".topic-grid", bySize, (topic) => topicCard(topic, chosen), 60, 120),
      ],
    };
  };
}

function topicCard(topic, chosen) {
  const { topic_id: ids, share, over_time: shares } = topics;
  return h(
    "a.panel.topic",
    { href: topicAddress(topic), "data-key": `topic ${ids[topic]}`, "aria-current": topic === chosen && "true" },
    h("p.facts", h("b", `${t("topic")} ${ids[topic]}`), h("span", percent(share[topic]))),
    h("p.words", topicName(topic, 8)),
    shares[topic].length > 1 && sparkline(shares[topic].map((value) => [value ?? 0, 0])),
  );
}

function topicDetail(topic) {
  const { topic_id: ids, share, share_of_words: ofWords, coherence, weights, bins, step, nearest, distance } = topics;
  const line = {
    data: topics.over_time[topic],
    borderColor: colour("accent"),
    backgroundColor: colour("wash"),
    ...{ fill: true, borderWidth: 2, pointRadius: 0, spanGaps: true, cubicInterpolationMode: "monotone" },
  };
  const periods = bins.map((start) => [start, start + step - 1]);
  const wordRows = topics.words[topic].slice(0, 14).map((word, place) => [word, weights[topic][place]]);
  const neighbour = (other, place) =>
    h("a.chip", { href: topicAddress(other) }, `${ids[other]} ${topicName(other, 2)}`, h("small", distance[topic][place].toFixed(2)));
  return h(
    "section.panel.topic-detail",
    h("h2", `${t("topic")} ${ids[topic]}`),
    h(
      "p.facts",
      h("span", `${t("share")} ${percent(share[topic])}`),
      h("span", `${t("share_of_words")} ${percent(ofWords[topic])}`),
      coherence[topic] !== null && h("span", `${t("coherence")} ${coherence[topic].toFixed(2)}`),
    ),
    h("p.note", t("shares_differ")),
    barList(wordRows, percent),
    bins.length > 1 && [h("h3", t("share_over_time")), timeChart("line", t("share_over_time"), periods, [line], percent)],
    topicStories(topic, bins.length > 1 ? 3 : 9),
    nearest[topic].length > 0 && [h("h3", t("nearest_topics")), h("p.chips", nearest[topic].map(neighbour))],
  );
}

function topicStories(topic, most) {
  const everywhere = { ...NO_FILTERS, period: "all", topic: null, view: null };
  const item = ({ story_id: id, headline, on_topic: count, articles: total }) =>
    h("li", h("a", { href: storyAddress(id, everywhere) }, headline), h("p.facts", t("on_topic", count, { total })));
  const all = h("a", { href: address({ ...everywhere, about: topics.topic_id[topic] }) }, t("all_topic_stories"));
  const stories = topics.stories[topic].slice(0, most);
  return [h("h3", t("topic_stories"), all), stories.length ? h("ol.brief", stories.map(item)) : h("p.note", t("no_topic_stories"))];
}

function topicMap(bySize, chosen) {
  const { topic_id: ids, map, share } = topics;
  const room = Math.min(innerWidth, 560) / 560;
  const radius = (topic) => 3 + room * Math.min(40, 105 * Math.sqrt(share[topic]));
  const edge = { display: false, min: -1.16, max: 1.16 };
  const bubbles = {
    data: bySize.map((topic) => ({ x: map[topic][0], y: map[topic][1], r: radius(topic) })),
    backgroundColor: bySize.map((topic) => colour(topic === chosen ? "faint" : "wash")),
    borderColor: bySize.map((topic) => colour(topic === chosen ? "accent" : "faint")),
    borderWidth: bySize.map((topic) => (topic === chosen ? 2 : 1)),
  };
  const describe = ({ dataIndex: place }) => `${ids[bySize[place]]}  ${topicName(bySize[place], 5)}`;
  return chart("map", t("topic_map"), {
    type: "bubble",
    data: { datasets: [bubbles] },
    options: {
      layout: { autoPadding: false },
      scales: { x: edge, y: edge },
      onClick: (_, [hit]) => hit && setTimeout(go, 0, { topic: ids[bySize[hit.index]] }),
      plugins: { tooltip: { callbacks: { label: describe } } },
    },
    plugins: [{ id: "names", afterDatasetsDraw: (drawn) => nameBubbles(drawn, bySize) }],
  });
}

/** Write each topic's first unused word on its bubble, the largest first, wherever there is still room. */
function nameBubbles(drawn, bySize) {
  const pen = drawn.ctx;
  const taken = [];
  pen.save();
  Object.assign(pen, { font: `11px ${Chart.defaults.font.family}`, textAlign: "center", textBaseline: "middle", fillStyle: colour("ink") });
  drawn.getDatasetMeta(0).data.forEach(({ x, y }, place) => {
    const name = topics.words[bySize[place]].find((word) => !taken.some((box) => box.name === word)) ?? "";
    const half = pen.measureText(name).width / 2 + 2;
    if (taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 13)) return;
    taken.push({ x, y, half, name });
    pen.fillText(name, x, y);
  });
  pen.restore();
}

function curvePanel(curve) {
  const chosen = curve.find((point) => point.chosen) ?? curve[0];
  const line = {
    data: curve.map(({ topics, score }) => ({ x: topics, y: score })),
    pointRadius: curve.map((point) => (point.chosen ? 6 : 3)),
    pointBackgroundColor: curve.map((point) => colour(point.chosen ? "hot" : "accent")),
    ...{ borderColor: colour("accent"), borderWidth: 2, pointBorderWidth: 0, showLine: true },
  };
  const titled = (text) => ({ title: { display: true, text } });
  const scales = {
    x: { ...titled(t("topics")), grid: { display: false }, ticks: { precision: 0 } },
    y: { ...titled(chosen.measure), ...valueScale() },
  };
  return panel(
    t("k_curve"),
    h("p.facts", t("k_chosen", chosen.topics, { method: chosen.method })),
    chart("curve", t("k_curve"), { type: "scatter", data: { datasets: [line] }, options: { scales } }),
  );
}
