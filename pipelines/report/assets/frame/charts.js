// Time axes, the small inline charts, and the large ones that Chart.js draws.
// A point is `[time, articles inside the period, articles outside it]`. Points come in order of time.

const STEPS = [HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 3 * DAY, 7 * DAY, 14 * DAY, 30 * DAY];

/** At most about `most` bins of a round length that cover `first` to `last`. */
function axisOver(first, last, most) {
  const wanted = (last - first + 1) / most;
  const step = STEPS.find((each) => each >= wanted && each >= overview.least_step) ?? Math.ceil(wanted / DAY) * DAY;
  const unit = Math.min(step, DAY);
  const start = Math.floor(first / unit) * unit;
  const bins = Math.floor((last - start) / step) + 1;
  return { start, step, bins, length: bins * step };
}

/** The first and last of the points' times, without a few that are far from the rest. */
function busySpan(points) {
  const times = points.flatMap(([time, inside, outside]) => new Array(inside + outside).fill(time));
  const cut = Math.floor(times.length * 0.1);
  const [low, high] = [times[cut], times.at(-1 - cut)];
  const margin = Math.max(2 * (high - low), 14 * DAY);
  const near = times.filter((time) => time >= low - margin && time <= high + margin);
  return [near[0], near.at(-1)];
}

/** `[inside, outside]` for each bin. A bin that the period's edge cuts has both. */
function binned(points, axis) {
  const bins = Array.from({ length: axis.bins }, () => [0, 0]);
  for (const [time, inside, outside] of points) {
    const bin = bins[Math.floor((time - axis.start) / axis.step)];
    if (bin) [bin[0], bin[1]] = [bin[0] + inside, bin[1] + outside];
  }
  return bins;
}

const binStarts = (axis) => Array.from({ length: axis.bins }, (_, bin) => axis.start + bin * axis.step);
const binName = (start, step) => (step < DAY ? `${minuteOf(start)}–${minuteOf(start + step).slice(-5)}` : dayRange(start, start + step - 1));

/** Small bars of `[inside, outside]`, the second part faint. The scale reaches at least to `least`. */
function sparkline(bins, least = 0, describe = () => null) {
  const top = Math.max(least, ...bins.map((bin) => sum(bin))) || 1;
  const bar = (selector, value, bin) => {
    const height = Math.max(2, (30 * value) / top);
    const title = describe(bin);
    return svg(selector, { x: bin + 0.12, width: 0.76, y: 30 - height, height }, title && svg("title", title));
  };
  const bars = bins.map(([inside, outside], bin) => [
    outside > 0 && bar("rect.faint", inside + outside, bin),
    inside > 0 && bar("rect", inside, bin),
  ]);
  const frame = { viewBox: `0 0 ${bins.length} 30`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg.spark", frame, bars);
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

let waitingCharts = [];

/** A box for a chart, which is drawn once the box is on the page. */
function chart(kind, label, configuration) {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  waitingCharts.push([canvas, configuration]);
  return h(`.chart.${kind}`, canvas);
}

function drawCharts() {
  for (const old of Object.values(Chart.instances)) old.destroy();
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: colour("soft") });
  Object.assign(Chart.defaults.font, { family: getComputedStyle(document.body).fontFamily, size: 11 });
  Chart.defaults.plugins.legend.display = false;
  Chart.defaults.plugins.tooltip.displayColors = false;
  for (const [canvas, configuration] of waitingCharts) new Chart(canvas, configuration);
  waitingCharts = [];
}

function valueScale(ticks) {
  return { border: { display: false }, grid: { color: colour("line") }, ticks: { maxTicksLimit: 4, ...ticks } };
}

/** A bar or line chart of periods, each `[first, last]` in time. Several datasets of bars are stacked. */
function timeChart(type, label, periods, datasets, format, onPick) {
  const title = ([{ dataIndex: bin }]) => binName(periods[bin][0], periods[bin][1] - periods[bin][0] + 1);
  const length = periods.at(-1)[1] - periods[0][0];
  const isDaily = periods[0][1] - periods[0][0] >= DAY - 1;
  const labels = periods.map(([first]) => tickLabel(first, isDaily ? Math.max(length, 3 * DAY) : length));
  // A day that has several bins is named under the first of them only.
  const callback = (bin) => (labels[bin] === labels[bin - 1] ? null : labels[bin]);
  const tooltip = {
    filter: ({ raw, datasetIndex }) => raw > 0 || datasetIndex === 0,
    callbacks: { title, label: ({ raw, dataset }) => [dataset.label, format(raw)].filter(Boolean).join(" ") },
  };
  return chart("over-time", label, {
    type,
    data: { labels, datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      // Chart.js goes on using a chart after this call, so the page must not be redrawn during it.
      onClick: (_, [hit]) => hit && onPick && setTimeout(onPick, 0, ...periods[hit.index]),
      scales: {
        x: { stacked: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 14, callback } },
        y: { stacked: true, beginAtZero: true, ...valueScale({ callback: format, precision: format === number ? 0 : undefined }) },
      },
      plugins: { tooltip },
    },
  });
}

const periodsOn = (axis) => binStarts(axis).map((start) => [start, start + axis.step - 1]);
const pickDays = (first, last) => go({ from: isoDay(first), to: isoDay(last) });

/** Rows of `[label, value]` with a bar for each. */
function barList(rows, format) {
  const top = Math.max(...rows.map(([, value]) => value)) || 1;
  const bar = (value) => svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${(100 * value) / top}%`, height: "100%", rx: 2 }));
  return h(".bars", rows.map(([label, value]) => h("", h("span", label), bar(value), h("small", format(value)))));
}
