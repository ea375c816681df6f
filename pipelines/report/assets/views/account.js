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

const reasonText = (reason) => translated("rejects", reason);

/** A place in a file, such as "item 3, line 7". */
function placeText(text) {
  return text.replace(/\b(line|row|item|record|column|partition|offset) (\d+)/g, (_, unit, n) => t(`at_${unit}`, n));
}

async function accountView() {
  const run = await backend.run();
  return () => ({ title: t("run_summary"), content: account(run) });
}

function account(run) {
  const tiles = ["records", "articles", "rejected", "repeats", "out_of_range", "skipped_files"]
    .filter((name, index) => run[name] !== null && (run[name] > 0 || index < 4))
    .map((name) => h(".panel.tile", h("b", number(run[name])), h("span", t(name))));
  const found = [
    ...["stories", "subtopics", "reprints", "topics"].map((name) => [t(name), run[name]]),
    [t("undated_articles"), run.undated],
    ...["doubtful", "unclustered", "later"].filter((name) => run[name]).map((name) => [t(name), run[name]]),
  ];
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
        rejectedPanel(run),
        run.skipped_files > 0 && skippedPanel(run),
        timings.length > 0 && panel(t("timings"), barList(timings, (seconds) => t("seconds", seconds))),
      ),
      h("", columns.length > 0 && panel(t("columns"), factTable(columns)), panel(t("settings"), factTable(settingRows(run.settings)))),
    ),
  ];
}

function rejectedPanel({ reasons, rejected_inputs: inputs, more_rejected_inputs: more }) {
  const counts = Object.entries(reasons).sort((a, b) => b[1] - a[1]).map(([reason, count]) => [reasonText(reason), count]);
  const ofInput = ({ input, rejected, examples }) =>
    h(".rejects", h("h3", input, h("small", number(rejected))), factTable(examples.map(({ place, reason }) => [placeText(reasonText(place ?? "")), reasonText(reason ?? "")])));
  return panel(
    t("rejected_why"),
    counts.length ? factTable(counts) : h("p.note", t("none_rejected")),
    inputs.length > 0 && [h("p.note", t("rejected_where")), pagedList("rejects", "", inputs, ofInput, 10)],
    more > 0 && h("p.note", t("more_files", more)),
  );
}

function skippedPanel({ skipped, skipped_files: count }) {
  const left = count - skipped.length;
  return panel(t("skipped_files"), h("ol.brief", skipped.map((name) => h("li", name))), left > 0 && h("p.note", t("more_files", left)));
}
