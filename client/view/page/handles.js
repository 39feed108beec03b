// The points of shapes that can be dragged. Each is {key, point, moved}: the setting that holds it, where it
// lies in the reference, and a function that gives the setting's value with the point elsewhere.
import { toPresent } from "./field.js";
import { corners, rectangleAround, regionCorners } from "./shapes.js";
import { distance, setting, state } from "./state.js";
import { toScreen } from "./viewport.js";

const REACH = 9; // screen pixels
const MOST_CORNERS = 24; // a round hole has more, and its corners would cover its rim

const isPoint = (value) => Array.isArray(value) && value.length === 2 && value.every(Number.isFinite);

// Every [x, y] within the setting's value.
function* pointsOf(key, value = setting(key), replace = (whole) => whole) {
  if (isPoint(value)) yield { key, point: value, moved: replace };
  if (isPoint(value) || typeof value !== "object" || !value) return;
  if (isPoint(value[0]) && value.length > MOST_CORNERS) return;
  for (const [member, inner] of Object.entries(value))
    yield* pointsOf(key, inner, (next) => replace(Object.assign(structuredClone(value), { [member]: next })));
}

function regionHandles() {
  const region = setting("correlation.region");
  return (region ? regionCorners(region) : []).map((point, i, all) => ({
    key: "correlation.region",
    point,
    moved: (next) => rectangleAround(corners(next, all[(i + 2) % 4])),
  }));
}

const KEYS = ["gauges", "probes", "correlation.polygons", "correlation.holes"];

// The nearest to a place on the screen, if one is in reach.
export function handleAt(place) {
  if (!state.settings || !state.view) return null;
  let [nearest, least] = [null, REACH];
  for (const handle of [...KEYS.flatMap((key) => [...pointsOf(key)]), ...regionHandles()]) {
    const away = distance(toScreen(toPresent(handle.point)), place);
    if (away < least) [nearest, least] = [handle, away];
  }
  return nearest;
}
