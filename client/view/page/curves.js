// The charts of a review. Each point is [x, y, frame], so a click goes to its frame.
import { Refusal, request } from "./api.js";
import { TEXT, gaugeColour, probeColour } from "./colours.js";
import { $, whenPainting } from "./dom.js";
import { showChart } from "./panels.js";
import { probedQuantity } from "./probes.js";
import { setting, state, watch } from "./state.js";
import { stopAt } from "./timeline.js";

let curves = { frames: [], times: [], gauges: [], channels: [], stress: [] };
let history = { frames: [], times: [], means: [] };
let quantity = null; // of that history
const asked = {};

const hasValues = (values) => values?.some(Number.isFinite);

// The present frame's point, or that of the last frame before it.
function line(colour, frames, xs, ys, factors = [1, 1]) {
  const points = frames.map((frame, i) => [(xs[i] ?? NaN) * factors[0], (ys[i] ?? NaN) * factors[1], frame]);
  return { colour, points, mark: points.findLast((point) => point[2] <= state.frame) ?? null };
}

const pick = (point) => stopAt(point[2]);

const force = () => curves.channels.find(({ name }) => name === setting("load.force"));

function draw() {
  const { frames, times, gauges, stress } = curves;
  const time = { label: curves.timed ? "Time (s)" : "Frame", least: 1e-6, leads: true };
  const strain = { label: "Strain (%)", least: 0.02 };
  const colourOf = ({ name }) => gaugeColour(Math.max(0, setting("gauges").findIndex((gauge) => gauge.name === name)));
  const stressed = gauges.length > 0 && hasValues(stress);
  showChart(
    "time-chart",
    gauges.length > 0 && {
      lines: gauges.map((gauge) => line(colourOf(gauge), frames, times, gauge.values, [1, 100])),
      x: time,
      y: strain,
      pick,
    },
  );
  showChart(
    "stress-chart",
    stressed && {
      lines: gauges.map((gauge) => line(colourOf(gauge), frames, gauge.values, stress, [100, 1])),
      x: strain,
      y: { label: "Stress (MPa)", least: 1 },
      pick,
    },
  );
  showChart(
    "force-chart",
    !stressed &&
      hasValues(force()?.values) && {
        lines: [line(TEXT, frames, times, force().values)],
        x: time,
        y: { label: `Force (${force().unit})`, least: 1e-6 },
        pick,
      },
  );
  showChart(
    "probe-chart",
    setting("probes").length > 0 && {
      lines: history.means.map((means, i) =>
        line(probeColour(i), history.frames, history.times, means, [1, quantity.factor]),
      ),
      x: time,
      y: { label: quantity?.label, least: 0.01 },
      empty: "Go to a frame that has a field.",
      pick,
    },
  );
  $("peak").hidden = !hasValues(stress) && !hasValues(force()?.values);
}

const redraw = whenPainting(() => state.settings && draw());

// Asks once for each `version`, and drops an answer that a newer question has overtaken.
async function renew(cmd, version, members, keep) {
  if (asked[cmd] === version) return;
  asked[cmd] = version;
  try {
    const reply = await request(cmd, members);
    if (asked[cmd] === version) keep(reply);
    redraw();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    asked[cmd] = null;
  }
}

let probes; // as the last frame with a field described them

watch(["status", "probes", "quantity"], () => {
  if (!state.status) return;
  const { generation, review } = state.status;
  renew("curves", generation, {}, (reply) => (curves = reply));
  probes = state.probes?.probes ?? probes;
  const chosen = probedQuantity(probes);
  if (!chosen) return;
  renew("probes", `${generation} ${review.probed} ${chosen.name}`, { quantity: chosen.name }, (reply) => {
    [history, quantity] = [reply, chosen];
  });
});
watch(["frame", "settings"], redraw);

$("peak").onclick = () => {
  const sizes = (hasValues(curves.stress) ? curves.stress : force().values).map((value) => Math.abs(value));
  stopAt(curves.frames[sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)))]);
};
