// Follows gvctl's journal: the gauges' and channels' history for the two charts, and the list of events.
import { call, repeat } from "./api.js";
import { drawChart } from "./chart.js";
import { gaugeColour } from "./colours.js";
import { $, element, sentence, whenPainting } from "./dom.js";
import { refit } from "./overlay.js";
import { setting, update, watch } from "./state.js";

const MOST_POINTS = 8000;
const MOST_EVENTS = 50;

// By gauge name: [seconds, strain in %], and [strain in %, stress].
const histories = new Map();
const curves = new Map();
let run, origin, latest, seq;
let next = 0;

// Thins the older half of a long line, keeping of each few points the lowest, the highest and any break.
function thin(points) {
  const GROUP = 6;
  const older = points.splice(0, MOST_POINTS / 2);
  const kept = [];
  for (let first = 0; first < older.length; first += GROUP) {
    const group = older.slice(first, first + GROUP);
    const values = group.map((point) => point[1]).filter(Number.isFinite);
    const wanted = [Math.min(...values), Math.max(...values)].map((end) =>
      group.findIndex((point) => point[1] === end),
    );
    wanted.push(group.findIndex((point) => !Number.isFinite(point[0] + point[1])));
    kept.push(...group.filter((_, i) => wanted.includes(i)));
  }
  points.unshift(...kept);
}

function extend(lines, name, ...points) {
  if (!lines.has(name)) lines.set(name, []);
  if (lines.get(name).push(...points) > MOST_POINTS) thin(lines.get(name));
}

const inPercent = (strain) => 100 * (strain ?? NaN);

function clear() {
  histories.clear();
  curves.clear();
  redraw();
}

function addGauges(entry) {
  const seconds = Number(entry.time_ns) / 1e9;
  if (entry.run !== run) {
    [run, origin, seq] = [entry.run, seconds, entry.seq];
    clear();
  }
  // An entry stands for several frames. Its two extremes are drawn at the first and the last of them.
  const previous = latest;
  latest = seconds - origin;
  const first = entry.seq > seq ? previous + (latest - previous) / (entry.seq - seq) : latest;
  seq = entry.seq;
  entry.names.forEach((name, i) => {
    const [low, high] = [entry.low[i], entry.high[i]];
    const rising = entry.strain[i] - low > high - entry.strain[i];
    if (low !== high) extend(histories, name, [first, inPercent(rising ? low : high)]);
    extend(histories, name, [latest, inPercent(rising ? high : low)]);
  });
}

function addChannels(entry) {
  if (entry.run !== run || !entry.stress) return;
  for (const [i, name] of entry.gauges.entries())
    extend(curves, name, [inPercent(entry.strain[i]), entry.stress[0] ?? NaN]);
}

function addEvent({ type, level, message, time_ns }) {
  if (type === "reference") refit();
  const time = element("time", {}, new Date(Number(time_ns) / 1e6).toLocaleTimeString("en-GB"));
  $("events").prepend(element("li", { className: level }, time, sentence(message)));
  $("events").children[MOST_EVENTS]?.remove();
}

async function follow() {
  const journal = await call("journal", { from: next });
  next = journal.next;
  const last = {};
  for (const entry of journal.entries) {
    ({ gauges: addGauges, channels: addChannels, event: addEvent })[entry.topic](entry);
    if (entry.topic !== "event") last[entry.topic] = entry;
  }
  update(last);
}

function draw() {
  const names = (setting("gauges") ?? []).map((gauge) => gauge.name);
  const linesOf = (lines, keep) =>
    names.map((name, i) => ({ colour: gaugeColour(i), points: (lines.get(name) ?? []).filter(keep) }));
  const span = Number($("span").value);
  const start = Math.max(0, latest - span);
  drawChart($("time-chart"), {
    lines: linesOf(histories, ([time]) => time >= start),
    x: { label: "Time (s)", range: [start, Math.max(latest, Number.isFinite(span) ? span : 1)] },
    y: { label: "Strain (%)", least: 0.02 },
    empty: names.length ? "No readings yet." : "Draw a gauge on the specimen to chart its strain.",
  });
  const ready = setting("specimen.area") && names.length;
  drawChart($("stress-chart"), {
    lines: linesOf(curves, () => true).filter(({ points }) =>
      points.some((point) => Number.isFinite(point[1])),
    ),
    x: { label: "Strain (%)", least: 0.02 },
    y: { label: "Stress (MPa)", least: 1 },
    empty: ready
      ? "No force yet: feed it with gvctl channel."
      : "Needs a gauge, a force channel and the specimen's area.",
  });
}

const redraw = whenPainting(draw);

watch(["gauges", "channels", "settings"], redraw);
new ResizeObserver(redraw).observe($("charts"));
$("span").onchange = redraw;
$("clear").onclick = () => {
  curves.clear();
  redraw();
};
repeat(follow, 100);
