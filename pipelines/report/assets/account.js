// The run's summary: what was read and rejected, the settings and the timings.

function factTable(rows) {
  const cell = (value) => h("td", typeof value === "number" ? number(value) : value);
  return h("table", h("tbody", rows.map((row) => h("tr", row.map(cell)))));
}

/** Nested settings as rows of `group.name` and value, without those that are not set. */
function settingRows(settings, prefix = "") {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value === null || value.length === 0) return [];
    const isGroup = typeof value === "object" && !Array.isArray(value);
    return isGroup ? settingRows(value, `${prefix}${name}.`) : [[prefix + name, String(value)]];
  });
}

function accountView() {
  const run = data.account;
  const tiles = ["records", "articles", "rejected", "repeats", "out_of_range"]
    .filter((name) => run[name] !== null && (run[name] > 0 || name !== "out_of_range"))
    .map((name) => h(".panel.tile", h("b", number(run[name])), h("span", t(name))));
  const found = [
    ...["stories", "subtopics", "reprints"].map((name) => [t(name), run[name]]),
    [t("topics"), data.topics.topic_id.length],
    [t("undated_articles"), run.undated],
    ...["doubtful", "unclustered", "later"].filter((name) => run[name]).map((name) => [t(name), run[name]]),
  ];
  const reasons = Object.entries(run.reasons).sort((a, b) => b[1] - a[1]);
  const examples = run.examples.map(({ input, place, reason }) => [input, place, reason]);
  const columns = Object.entries(run.columns).map(([field, names]) => [field, names.join(", ")]);
  const timings = Object.entries(run.seconds);
  return [
    h("header.heading", h("h1", t("run_summary"))),
    h(".tiles", tiles),
    h(
      ".halves",
      h(
        "",
        panel(t("found"), factTable(found)),
        panel(
          t("rejected_why"),
          reasons.length ? factTable(reasons) : h("p.note", t("none_rejected")),
          examples.length > 0 && [h("p.note", t("rejected_where")), factTable(examples)],
        ),
        timings.length > 0 && panel(t("timings"), barList(timings, (seconds) => t("seconds", seconds))),
      ),
      h("", columns.length > 0 && panel(t("columns"), factTable(columns)), panel(t("settings"), factTable(settingRows(run.settings)))),
    ),
  ];
}
