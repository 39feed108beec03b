// Follows gvctl's journal: the gauges', channels' and probes' history for the charts, and the list of events.
import { call, repeat } from "./api.js";
import { gaugeColour, probeColour } from "./colours.js";
import { $, element, sentence, whenPainting } from "./dom.js";
import { refit } from "./overlay.js";
import { showChart } from "./panels.js";
import { probedQuantity } from "./probes.js";
import { setting, state, update, watch } from "./state.js";

const MOST_POINTS = 8000;
const MOST_EVENTS = 50;

// By gauge name: [seconds, strain in %], and [strain in %, stress].
const histories = new Map();
const curves = new Map();
// By the names of a probe and a quantity: [seconds, mean].
const means = new Map();
let run, origin, latest, seq; // the last two are the gauges'
let newest = 0;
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
  means.clear();
  redraw();
}

// Seconds since the run's first entry.
function timeOf(entry) {
  const seconds = Number(entry.time_ns) / 1e9;
  if (entry.run !== run) {
    [run, origin, seq, latest, newest] = [entry.run, seconds, entry.seq, 0, 0];
    clear();
  }
  newest = Math.max(newest, seconds - origin);
  return seconds - origin;
}

const meanKey = (name, quantity) => `${quantity} ${name}`;

function addProbes(entry) {
  const seconds = timeOf(entry);
  const { names, quantities } = entry.probes;
  for (const [i, mean] of entry.means.entries()) {
    const key = meanKey(names[Math.floor(i / quantities.length)], quantities[i % quantities.length]);
    extend(means, key, [seconds, mean ?? NaN]);
  }
}

function addGauges(entry) {
  const seconds = timeOf(entry);
  // An entry stands for several frames. Its two extremes are drawn at the first and the last of them.
  const previous = latest;
  latest = seconds;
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
    ({ gauges: addGauges, channels: addChannels, probes: addProbes, event: addEvent })[entry.topic](entry);
    if (entry.topic !== "event") last[entry.topic] = entry;
  }
  if (journal.probes) last.probes = journal.probes;
  update(last);
}

function draw() {
  if (!state.settings) return;
  const names = setting("gauges").map((gauge) => gauge.name);
  const linesOf = (lines, keep) =>
    names.map((name, i) => ({ colour: gaugeColour(i), points: (lines.get(name) ?? []).filter(keep) }));
  const span = Number($("span").value);
  const start = Math.max(0, newest - span);
  const isRecent = ([time]) => time >= start;
  const x = { label: "Time (s)", range: [start, Math.max(newest, Number.isFinite(span) ? span : 1)] };
  const strain = { label: "Strain (%)", least: 0.02 };
  const empty = "No readings yet.";
  showChart("time-chart", names.length > 0 && { lines: linesOf(histories, isRecent), x, y: strain, empty });
  showChart(
    "stress-chart",
    setting("specimen.area") &&
      names.length > 0 && {
        lines: linesOf(curves, () => true).filter(({ points }) =>
          points.some((point) => Number.isFinite(point[1])),
        ),
        x: strain,
        y: { label: "Stress (MPa)", least: 1 },
        empty: "No force yet: feed it with gvctl channel.",
      },
  );
  const quantity = probedQuantity();
  const lines = setting("probes").map(({ name }, i) => ({
    colour: probeColour(i),
    points: (means.get(meanKey(name, quantity?.name)) ?? [])
      .filter(isRecent)
      .map(([time, mean]) => [time, mean * quantity.factor]),
  }));
  showChart("probe-chart", lines.length > 0 && { lines, x, y: { label: quantity?.label, least: 0.01 }, empty });
}

const redraw = whenPainting(draw);

watch(["gauges", "channels", "probes", "quantity", "settings"], redraw);
$("span").onchange = redraw;
$("clear").onclick = () => {
  curves.clear();
  redraw();
};
repeat(follow, 100);
