// The probes' present readings in the side panel, and the lines' profiles. They show the chosen quantity.
import { probeColour } from "./colours.js";
import { $, element, fixed, rounded, setText, whenPainting } from "./dom.js";
import { QUANTITIES } from "./overlay.js";
import { showChart } from "./panels.js";
import { removable, without } from "./specimen.js";
import { reading, setting, state, watch } from "./state.js";

const STATISTICS = 5; // mean, min, max, sd, measured

// The chosen quantity as the probes have it, or else their first; null before any reading.
export function probedQuantity(probes = state.probes?.probes) {
  if (!probes) return null;
  const rowOf = (name) =>
    QUANTITIES[name] ?? Object.values(QUANTITIES).find((quantity) => quantity.in_mm === name);
  const wanted = [$("quantity").value, QUANTITIES[$("quantity").value]?.in_mm];
  const index = Math.max(0, probes.quantities.findIndex((name) => wanted.includes(name)));
  const name = probes.quantities[index];
  const { symbol = name, kind, units } = rowOf(name) ?? {};
  const { unit, factor } = units && kind !== "length" ? units() : { unit: probes.units[index], factor: 1 };
  return { index, name, symbol, unit, factor, label: `${symbol} (${unit})` };
}

function listProbes() {
  const items = setting("probes").flatMap(({ name }, i) => [
    removable(name, "–", without("probes", i), probeColour(i)),
    element("li", { className: "quiet detail" }),
  ]);
  $("probes").replaceChildren(...items);
  showReadings();
}

function showReadings() {
  const { probes, probe_summary: summary } = reading("probes") ?? {};
  const quantity = probedQuantity(probes);
  setting("probes").forEach(({ name, point }, i) => {
    const index = probes?.names.indexOf(name) ?? -1;
    const [value, detail] = [$("probes").children[2 * i].querySelector("b"), $("probes").children[2 * i + 1]];
    const first = index < 0 ? 0 : (index * probes.quantities.length + quantity.index) * STATISTICS;
    const [mean, min, max, sd] = [0, 1, 2, 3].map((k) => (summary?.[first + k] ?? NaN) * quantity?.factor);
    const share = index < 0 ? NaN : summary[first + 4];
    value.className = share === 0 ? "bad" : "";
    setText(
      value,
      share > 0 ? `${quantity.symbol} ${fixed(mean, 4)} ${quantity.unit}` : share === 0 ? "not measured" : "–",
    );
    detail.hidden = Boolean(point) || !(share > 0);
    setText(
      detail,
      `${rounded(min, 3)} to ${rounded(max, 3)}, sd ${rounded(sd, 2)}; ${Math.floor(100 * share + 1e-3)}% measured`,
    );
  });
}

function drawProfiles() {
  const { probes, probe_profile: profile, probe_places: places } = reading("probes") ?? {};
  const quantity = probedQuantity(probes);
  const indices = profile ? probes.kinds.flatMap((kind, i) => (kind === "line" ? [i] : [])) : [];
  const samples = places?.length / 3 / indices.length;
  const lines = indices.map((probe, line) => ({
    colour: probeColour(probe),
    mark: null,
    points: Array.from({ length: samples }, (_, i) => [
      places[(3 * line + 2) * samples + i] ?? NaN,
      (profile[(line * probes.quantities.length + quantity.index) * samples + i] ?? NaN) * quantity.factor,
    ]),
  }));
  showChart(
    "profile-chart",
    setting("probes").some((probe) => probe.line) && {
      lines,
      x: { label: `Distance (${probes?.distance_unit})`, least: 1e-3 },
      y: { label: quantity?.label, least: 0.01 },
      empty: "This frame has no field.",
    },
  );
}

const redraw = whenPainting(() => {
  if (!state.settings) return;
  showReadings();
  drawProfiles();
});

watch(["settings"], listProbes);
watch(["probes", "settings", "quantity"], redraw);
