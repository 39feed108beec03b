// The side panel's lists: each gauge's and channel's reading, and the shapes that have been drawn.
import { change } from "./api.js";
import { gaugeColour } from "./colours.js";
import { $, attempt, element, fixed, removeButton, rounded, row, setText } from "./dom.js";
import { OK } from "./field.js";
import { lengthUnit, reading, setting, state, watch } from "./state.js";

export const without = (key, index) => ({ [key]: setting(key).filter((_, i) => i !== index) });

export function removable(label, value, patch, colour) {
  const item = row(label, value);
  if (colour) {
    item.prepend(element("i", { className: "swatch" }));
    item.firstChild.style.background = colour;
  }
  item.append(removeButton(label, () => attempt(() => change(patch))));
  return item;
}

function fill(list, items, otherwise) {
  list.replaceChildren(...(items.length ? items : [element("li", { className: "quiet" }, otherwise)]));
}

function listGauges() {
  const items = setting("gauges").map(({ name }, i) => removable(name, "–", without("gauges", i), gaugeColour(i)));
  fill($("gauges"), items, "No gauges. Draw one with the Gauge tool.");
  showGauges();
}

function showGauges() {
  const gauges = reading("gauges");
  setting("gauges")?.forEach(({ name }, i) => {
    const index = gauges?.names.indexOf(name) ?? -1;
    const lost = index >= 0 && gauges.status[index] !== OK;
    const value = $("gauges").children[i].querySelector("b");
    value.className = lost ? "bad" : "";
    setText(value, index < 0 ? "–" : lost ? "lost" : `${fixed(100 * gauges.strain[index], 4)} %`);
  });
}

function showChannels() {
  const { names = [], units, values, stress } = reading("channels") ?? {};
  // A machine's file brings a channel that the settings do not list.
  const listed = state.tables?.review ? names.map((name, i) => ({ name, unit: units[i] })) : setting("load.channels");
  const rows = (listed ?? []).map(({ name, unit = "" }) =>
    row(name, `${rounded(values?.[names.indexOf(name)], 5)} ${unit}`),
  );
  if (rows.length && setting("specimen.area")) rows.push(row("stress", `${fixed(stress?.[0], 1)} MPa`));
  $("channels").replaceChildren(...rows);
}

function listShapes() {
  const { region, mask } = setting("correlation");
  const polygons = (key, label) =>
    setting(key).map((points, i) =>
      removable(`${label} ${i + 1}`, `${points.length} corners`, without(key, i)),
    );
  const { origin } = setting("axes");
  const { unit, factor } = lengthUnit();
  const items = [
    region && removable("Region", `${region[2]} × ${region[3]} px`, { "correlation.region": null }),
    mask && removable("Mask", mask.split("/").at(-1), { "correlation.mask": null }),
    ...polygons("correlation.polygons", "Outline"),
    ...polygons("correlation.holes", "Hole"),
    origin && removable("Axes", `from ${origin.join(", ")} px`, { axes: { origin: null, x_towards: null } }),
    unit === "mm" &&
      removable("Scale", `${rounded(factor)} mm/px`, { scale: { from: null, to: null, distance: null } }),
  ];
  const untouched = setting("stereo.rig") ? "The whole image." : "The whole image, in pixels.";
  fill($("shapes"), items.filter(Boolean), untouched);
}

watch(["settings"], listGauges);
watch(["settings"], listShapes);
watch(["gauges", "status"], showGauges);
watch(["channels", "status"], showChannels);
