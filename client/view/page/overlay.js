// The chosen quantity as colour over the deformed specimen, and the scale that explains it.
import { change } from "./api.js";
import { ticks } from "./chart.js";
import { LOST, pack } from "./colours.js";
import { $, attempt, element, rounded, sentence, setText } from "./dom.js";
import { OK, isLost } from "./field.js";
import { lengthUnit, setting, state, update, watch } from "./state.js";
import { toScreen } from "./viewport.js";

const unitless = () => ({ unit: "", factor: 1 });

// `least` is the narrowest automatic scale, before units, so that noise alone does not fill it.
const KINDS = {
  strain: { units: () => ({ unit: "%", factor: 100 }), least: 0.001 },
  rate: { units: () => ({ unit: "%/s", factor: 100 }), least: 1e-5 },
  length: { units: lengthUnit, least: 0.1 },
  match: { units: unitless, least: 0.01, rest: 1 },
  other: { least: 1e-6 },
};

// By name, once the server's tables have come.
export const QUANTITIES = {};

const canvas = document.createElement("canvas");
let pixels = new ImageData(1, 1);
let palettes, palette;
let seen = null; // the range since the last refit; it only grows, so that a colour keeps its meaning
let drawn = {};

export function refit() {
  seen = null;
  drawn = {};
  update({ view: state.view });
}

// The quantity that was last drawn, with its range and its palette.
export const shownScale = () => ({ name: drawn.name, range: drawn.range, palette });

// As in figures, automatic colours diverge for a fitted range that has a good share of both signs.
function chooseColours(least) {
  const BOTH_SIGNS = 0.2;
  const sides = [-seen[0], seen[1]];
  const fitted = $("range-low").value === "" && $("range-high").value === "";
  const signed = fitted && Math.min(...sides) > Math.max(least / 2, BOTH_SIGNS * Math.max(...sides));
  return $("colours").value === "auto" ? (signed ? "diverging" : "viridis") : $("colours").value;
}

// The scale's range, and its palette from the bottom to the top.
function findScale(field, name) {
  const { least, rest = 0, units } = QUANTITIES[name];
  const stride = Math.ceil(field.data[name].length / 2000);
  const sample = field.data[name].filter((value, i) => i % stride === 0 && Number.isFinite(value)).sort();
  const [low, high] = [0.005, 0.995].map((share) => sample[Math.floor(share * sample.length)] ?? rest);
  seen = [Math.min(seen?.[0] ?? rest, low), Math.max(seen?.[1] ?? rest, high)];
  const short = Math.max(0, least - (seen[1] - seen[0]));
  const colours = chooseColours(least);
  const below = rest ? 1 : seen[0] < 0 ? 0.5 : 0;
  const fitted = [seen[0] - below * short, seen[1] + (1 - below) * short];
  const reach = (ends) => Math.max(-ends[0], ends[1]);
  const automatic = colours === "diverging" ? [-reach(fitted), reach(fitted)] : fitted;
  const typed = ["range-low", "range-high"].map((id, end) =>
    $(id).value === "" ? automatic[end] : $(id).valueAsNumber / units().factor,
  );
  const range = typed[0] < typed[1] ? typed : automatic;
  const all = palettes[colours];
  // Diverging colours keep zero in their middle, whatever the range.
  const about = (_, i) => {
    const value = range[0] + ((range[1] - range[0]) * i) / (all.length - 1);
    return all[Math.round(((all.length - 1) * (1 + value / reach(range))) / 2)];
  };
  return { range, colours, levels: colours === "diverging" ? all.map(about) : all };
}

// A scale that clips says how far the values go.
function showClipped(values, range, factor) {
  let [least, most] = range;
  for (const value of values) {
    if (value < least) least = value;
    if (value > most) most = value;
  }
  setText($("legend-max"), most > range[1] ? `▲ ${rounded(most * factor, 3)}` : "");
  setText($("legend-min"), least < range[0] ? `▼ ${rounded(least * factor, 3)}` : "");
}

// The export.* settings that give a figure the look of the picture on the page.
export function pictureSettings() {
  const typed = $("range-low").value !== "" || $("range-high").value !== "";
  return {
    "export.quantity": $("quantity").value || setting("export.quantity"),
    "export.colours": $("colours").value,
    "export.range": typed && drawn.range ? drawn.range : setting("export.range"),
  };
}

function drawLegend(name, { range, colours }) {
  const { unit, factor } = QUANTITIES[name].units();
  const [low, high] = range.map((value) => value * factor);
  if (String([name, unit, low, high, colours]) === drawn.legend) return;
  drawn.legend = String([name, unit, low, high, colours]);
  setText($("legend-title"), QUANTITIES[name].symbol + (unit ? ` (${unit})` : ""));
  const bar = new ImageData(new Uint8ClampedArray(palette.slice().reverse().buffer), 1);
  $("legend-bar").getContext("2d").putImageData(bar, 0, 0);
  const marks = ticks(low, high, 6).map((value) => {
    const mark = element("span", {}, rounded(value, 6));
    mark.style.bottom = `${(100 * (value - low)) / (high - low)}%`;
    return mark;
  });
  $("legend-ticks").replaceChildren(...marks);
}

// Fills the triangle of points a, b and c, with the level interpolated between them.
function fillTriangle(into, { xs, ys, levels }, a, b, c) {
  const [bx, by, cx, cy] = [xs[b] - xs[a], ys[b] - ys[a], xs[c] - xs[a], ys[c] - ys[a]];
  const inverse = 1 / (bx * cy - cx * by);
  const left = Math.max(0, Math.ceil(Math.min(xs[a], xs[b], xs[c])));
  const right = Math.min(pixels.width - 1, Math.max(xs[a], xs[b], xs[c]));
  const bottom = Math.min(pixels.height - 1, Math.max(ys[a], ys[b], ys[c]));
  const width = pixels.width;
  for (let y = Math.max(0, Math.ceil(Math.min(ys[a], ys[b], ys[c]))); y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const towardB = ((x - xs[a]) * cy - cx * (y - ys[a])) * inverse;
      const towardC = (bx * (y - ys[a]) - (x - xs[a]) * by) * inverse;
      if (towardB < -1e-4 || towardC < -1e-4 || towardB + towardC > 1.0001) continue;
      const level = levels[a] + towardB * (levels[b] - levels[a]) + towardC * (levels[c] - levels[a]);
      into[y * width + x] = palette[level < 0 ? 0 : level > 255 ? 255 : level | 0];
    }
  }
}

// Each point's place on the screen, and its place in the palette, which is NaN unless it was measured.
function makeMesh(field, values, [low, high]) {
  const [xs, ys, levels] = [0, 1, 2].map(() => new Float32Array(values.length).fill(NaN));
  const moves = field.measured.length > 0 ? 1 : 0;
  const [left, top] = toScreen([field.x0, field.y0]);
  const { scale } = state.view;
  const { u, v } = field;
  const { status } = field.data;
  for (let i = 0; i < values.length; i++) {
    if (status[i] !== OK) continue;
    xs[i] = left + ((i % field.columns) * field.step + moves * u[i]) * scale - 0.5;
    ys[i] = top + (Math.floor(i / field.columns) * field.step + moves * v[i]) * scale - 0.5;
    levels[i] = (256 * (values[i] - low)) / (high - low);
  }
  return { xs, ys, levels };
}

// Colour lies only between measured points: a cell with a lost corner keeps the triangle of the other three.
function paint(field, mesh, width, height) {
  if (pixels.width !== width || pixels.height !== height) {
    pixels = new ImageData(width, height);
    Object.assign(canvas, { width, height });
  }
  const into = new Uint32Array(pixels.data.buffer).fill(0);
  const has = (i) => !Number.isNaN(mesh.levels[i]);
  for (let a = 0; a < (field.rows - 1) * field.columns; a++) {
    if (a % field.columns === field.columns - 1) continue;
    const b = a + 1,
      c = a + field.columns,
      d = c + 1;
    if (has(b) && has(c)) {
      if (has(a)) fillTriangle(into, mesh, a, b, c);
      if (has(d)) fillTriangle(into, mesh, d, c, b);
    } else if (has(a) && has(d) && (has(b) || has(c))) {
      fillTriangle(into, mesh, a, has(b) ? b : c, d);
    }
  }
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

function markLost(context, field) {
  const arm = Math.max(1.5, Math.min(5, 0.3 * field.step * state.view.scale));
  const lost = state.tables.statuses.map((_, status) => isLost(status));
  context.beginPath();
  field.data.status.forEach((status, i) => {
    if (!lost[status]) return;
    const [x, y] = toScreen(field.forward(field.referenceOf(i)));
    context.moveTo(x - arm, y - arm);
    context.lineTo(x + arm, y + arm);
    context.moveTo(x + arm, y - arm);
    context.lineTo(x - arm, y + arm);
  });
  Object.assign(context, { strokeStyle: LOST, lineWidth: 1.5 }).stroke();
}

export function drawOverlay({ context, width, height }, field) {
  const chosen = $("quantity").value;
  const name = chosen && field && (field.data[chosen] ? chosen : "u");
  $("legend").hidden = !name;
  if (!name || !width || !height) return;
  if (drawn.name !== name) seen = null;
  if (drawn.field !== field || drawn.view !== state.view || drawn.name !== name) {
    const scale = findScale(field, name);
    const { range } = scale;
    palette = scale.levels;
    paint(field, makeMesh(field, field.data[name], range), width, height);
    drawLegend(name, scale);
    showClipped(field.data[name], range, QUANTITIES[name].units().factor);
    Object.assign(drawn, { field, view: state.view, name, range });
  }
  context.globalAlpha = $("opacity").valueAsNumber;
  context.drawImage(canvas, 0, 0);
  context.globalAlpha = 1;
  markLost(context, field);
}

function fillMenu(quantities) {
  for (const [name, quantity] of Object.entries(quantities)) {
    QUANTITIES[name] = { ...quantity, units: () => ({ unit: quantity.unit, factor: 1 }), ...KINDS[quantity.kind] };
    $("quantity").append(new Option(quantity.menu, name));
  }
  $("quantity").append(new Option("Nothing", ""));
}

watch(["tables"], () => {
  if ($("quantity").length) return;
  fillMenu(state.tables.quantities);
  palettes = {};
  for (const [name, colours] of Object.entries(state.tables.colours)) {
    palettes[name] = Uint32Array.from(colours, (colour) => pack(...colour));
    $("colours").append(new Option(sentence(name), name));
  }
});
watch(["settings"], refit);

$("refit").onclick = () => {
  $("range-low").value = $("range-high").value = "";
  refit();
};

// A derived quantity is worked out only once it is asked for.
$("quantity").onchange = () => {
  $("refit").onclick();
  update({ quantity: $("quantity").value });
  const { derivation } = QUANTITIES[state.quantity] ?? {};
  const derived = setting("derive.quantities");
  if (derivation && !derived.includes(derivation))
    attempt(() => change({ "derive.quantities": [...derived, derivation] }));
};
$("colours").onchange = refit;
$("range-low").oninput = $("range-high").oninput = refit;
$("opacity").oninput = () => update({ view: state.view });
