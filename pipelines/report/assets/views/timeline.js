// A story's timeline: its volume, then a lane for each sub-topic, in the order they began.

const TIMELINE_ROWS = 18;

const pointsOfReports = (reports) =>
  reports.filter((report) => report.published !== null && !report.date_set_aside).map((report) => [report.published, +report.in_window, +!report.in_window]);

function timeline(story, groups, reveal) {
  const { points, window: period } = story;
  if (!points.length) return null;
  const [first, busyLast] = busySpan(points);
  // The axis always reaches the news of the chosen period.
  const last = period.since === null ? busyLast : Math.max(busyLast, points.findLast(([, inside]) => inside)?.[0] ?? busyLast);
  const axis = axisOver(first, last, 72);
  const totals = binned(points, axis);
  const off = sum(points, ([, inside, outside]) => inside + outside) - sum(totals.flat()) + story.reports.filter((report) => report.date_set_aside).length;
  // The sub-topic that the story began with always has a lane.
  const weight = (group) => (group === groups[0] ? Number.MAX_VALUE : group.size * (group.isNew ? 4 : 1));
  const rows = groups
    .map((group, turn) => ({ group, turn, bins: binned(pointsOfReports(group.members), axis) }))
    .filter(({ bins }) => bins.flat().some(Boolean))
    .sort((a, b) => weight(b.group) - weight(a.group))
    .slice(0, TIMELINE_ROWS)
    .sort((a, b) => a.turn - b.turn);
  const top = Math.max(4, ...rows.flatMap(({ bins }) => bins.map((bin) => sum(bin))));
  const describe = (bins) => (bin) => `${binName(axis.start + bin * axis.step, axis.step)} · ${t("n_articles", sum(bins[bin]))}`;
  const startLabel = (time) => when(time && axis.step >= DAY ? Math.floor(time / DAY) * DAY : time);
  const lane = ({ group, bins }) => {
    const { opening } = group;
    const label = [group.isNew && badge("new"), h("span", { title: group.headline }, group.headline), h("small", number(group.size))];
    return h(
      "button.lane",
      { type: "button", click: () => reveal(group), "data-key": `lane ${group.subtopic_id}` },
      h("span.label", h("time", startLabel((opening ?? group.members[0]).published)), label),
      dots(bins, top, describe(bins), opening && { report: opening, bin: Math.floor((opening.published - axis.start) / axis.step) }),
    );
  };
  return panel(
    t("timeline"),
    h(
      ".timeline",
      h(".lane.axis", h("span.label"), ticks(axis)),
      h(".lane.total", h("span.label", t("volume")), sparkline(totals, 0, describe(totals))),
      rows.map(lane),
    ),
    h(
      "p.note",
      t("timeline_key"),
      rows.length < groups.length && ` ${t("timeline_partial", rows.length, { total: groups.length })}`,
      off > 0 && ` ${t("off_axis", off)}`,
    ),
  );
}

/** A dot for each bin, which tells its date and count. The one that holds the `opening` report has a ring. */
function dots(bins, top, describe, opening) {
  const x = (bin) => `${(100 * (bin + 0.5)) / bins.length}%`;
  const isFilled = (bin) => sum(bin) > 0;
  const ends = { x1: x(bins.findIndex(isFilled)), x2: x(bins.findLastIndex(isFilled)), y1: "50%", y2: "50%" };
  function dot(counts, bin) {
    const [count, isFirst] = [sum(counts), bin === opening?.bin];
    const shape = { cx: x(bin), cy: "50%", r: 2.5 + 8 * Math.sqrt(count / top) };
    const title = describe(bin) + (isFirst ? `\n${t("first_report")}: ${opening.report.headline}` : "");
    return svg(
      "g",
      svg("title", title),
      svg(`circle${counts[0] ? "" : ".faint"}${isFirst ? ".first" : ""}`, shape),
      shape.r >= 6.5 && count > 1 && count < 1000 && svg("text", { x: shape.cx, y: "50%" }, count),
    );
  }
  return svg("svg.dots", svg("line", ends), bins.map((counts, bin) => isFilled(counts) && dot(counts, bin)));
}

function ticks(axis) {
  const perDay = axis.length >= 3 * DAY ? Math.max(1, DAY / axis.step) : 1;
  const stride = perDay * Math.ceil(axis.bins / perDay / (innerWidth < 700 ? 3 : 6));
  const offset = perDay > 1 ? ((DAY - (axis.start % DAY)) % DAY) / axis.step : 0;
  const marks = [];
  for (let bin = offset; bin < Math.max(1, (innerWidth < 700 ? 0.76 : 0.87) * axis.bins); bin += stride) {
    const x = `${(100 * (bin + (axis.step < DAY ? 0 : 0.5))) / axis.bins}%`;
    const label = tickLabel(axis.start + bin * axis.step, axis.step < DAY ? axis.length : Math.max(axis.length, 3 * DAY));
    marks.push(svg("line", { x1: x, x2: x, y1: 4, y2: 20 }), svg("text", { x, dx: 5, y: 14 }, label));
  }
  return svg("svg.ticks", marks);
}
