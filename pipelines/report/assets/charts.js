// Time axes, the small inline charts, and the large ones that Chart.js draws.

const STEPS = [HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 3 * DAY, 7 * DAY, 14 * DAY, 30 * DAY];

/** At most about `most` bins of a round length that cover `first` to `last`. */
function axisOver(first, last, most) {
  const wanted = (last - first + 1) / most;
  const step = STEPS.find((each) => each >= wanted && each >= data.least_step) ?? Math.ceil(wanted / DAY) * DAY;
  const unit = Math.min(step, DAY);
  const start = Math.floor(first / unit) * unit;
  const bins = Math.floor((last - start) / step) + 1;
  return { start, step, bins, length: bins * step };
}

/** The first and last of the points' times, without a few that are far from the rest. */
function busySpan(points) {
  const times = points.map(([time]) => time).sort((a, b) => a - b);
  const cut = Math.floor(times.length * 0.1);
  const [low, high] = [times[cut], times.at(-1 - cut)];
  const margin = Math.max(2 * (high - low), 14 * DAY);
  const near = times.filter((time) => time >= low - margin && time <= high + margin);
  return [near[0], near.at(-1)];
}

function binned(points, axis) {
  const counts = new Array(axis.bins).fill(0);
  for (const [time, count] of points) {
    const bin = Math.floor((time - axis.start) / axis.step);
    if (bin >= 0 && bin < axis.bins) counts[bin] += count;
  }
  return counts;
}

function binsInScope(axis, scope) {
  const starts = Array.from({ length: axis.bins }, (_, bin) => axis.start + bin * axis.step);
  return starts.map((time) => scope.inTime(time) || scope.inTime(time + axis.step - 1));
}

/** Bars that are drawn in full colour where `strong` is true. `least` keeps one article from filling it. */
function sparkline(values, strong = [], least = 0) {
  const top = Math.max(least, ...values) || 1;
  const bars = values.map((value, bin) => {
    const height = Math.max(2, (30 * value) / top);
    const shape = { x: bin + 0.12, width: 0.76, y: 30 - height, height };
    return value > 0 && svg(strong[bin] === false ? "rect.faint" : "rect", shape);
  });
  const frame = { viewBox: `0 0 ${values.length} 30`, preserveAspectRatio: "none", "aria-hidden": "true" };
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

/** A bar or line chart over the bins of `axis`. */
function timeChart(type, label, axis, dataset, format, onPick) {
  const starts = Array.from({ length: axis.bins }, (_, bin) => axis.start + bin * axis.step);
  const title = ([{ dataIndex: bin }]) =>
    axis.step < DAY ? formatTime(starts[bin], { clock: true }) : dayRange(starts[bin], starts[bin] + axis.step - 1);
  const labels = starts.map((time) => tickLabel(time, axis.length));
  // A day's name stands under its first bin alone.
  const callback = (bin) => (labels[bin] === labels[bin - 1] ? null : labels[bin]);
  return chart("over-time", label, {
    type,
    data: { labels, datasets: [dataset] },
    options: {
      interaction: { mode: "index", intersect: false },
      onClick: (_, [hit]) => hit && onPick?.(starts[hit.index], starts[hit.index] + axis.step - 1),
      scales: {
        x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 14, callback } },
        y: { beginAtZero: true, ...valueScale({ callback: format, precision: type === "bar" ? 0 : undefined }) },
      },
      plugins: { tooltip: { callbacks: { title, label: ({ raw }) => format(raw) } } },
    },
  });
}
