// The mouse: panning, and drawing and dragging shapes. They are drawn on the specimen as it is now,
// and stored where that material lay in the reference.
import { change, withStage } from "./api.js";
import { $, ask, attempt, parseNumber, press, showText } from "./dom.js";
import { toReference } from "./field.js";
import { handleAt } from "./handles.js";
import { circle, corners, rectangleAround } from "./shapes.js";
import { distance, setting, state, update, watch } from "./state.js";
import { pan, toImage, toScreen } from "./viewport.js";

const canvas = $("scene");
const NEAR = 6; // screen pixels within which a drag is a click, and a click is on a corner

const tidy = (point) => point.map((value) => Math.round(value * 10) / 10);
const stored = (point) => tidy(toReference(point));

const saveRegion = (points) =>
  change({ "correlation.region": rectangleAround(corners(...points).map(toReference)) });

const addPolygon = (key, points) => change({ [key]: [...setting(key), points.map(stored)] });

function saveGauge(points) {
  const [from, to] = points.map(stored);
  const taken = setting("gauges").map((gauge) => gauge.name);
  const names = ["axial", "transverse", ...taken.map((_, i) => `gauge ${i + 3}`)];
  return ask({
    title: "New gauge",
    label: "Name",
    initial: names.find((name) => !taken.includes(name)),
    accept: (name) =>
      change({ gauges: [...setting("gauges"), { name, from, to }], pipeline: withStage("gauges") }),
  });
}

function addProbe(kind, place) {
  const taken = setting("probes").map((probe) => probe.name);
  const name = [0, ...taken].map((_, i) => `${kind} ${i + 1}`).find((each) => !taken.includes(each));
  return change({ probes: [...setting("probes"), { name, [kind]: place }], pipeline: withStage("correlation") });
}

// The direction is taken as it is seen. Within a few screen pixels of level or upright, it is exactly that.
function saveAxes([from, to]) {
  const origin = stored(from);
  const snapped = (offset) => (Math.abs(offset) * state.view.scale < NEAR / 2 ? 0 : offset);
  const towards = tidy(origin.map((value, axis) => value + snapped(to[axis] - from[axis])));
  return change({ "axes.origin": origin, "axes.x_towards": towards });
}

// A ruler is measured as it is seen, so its ends are not taken back to the reference.
function saveScale(points) {
  const [from, to] = points.map(tidy);
  return ask({
    title: "Scale",
    label: `The true distance between the two points, in mm (${distance(from, to).toFixed(1)} px)`,
    accept: (text) => change({ scale: { from, to, distance: parseNumber(text) } }),
  });
}

const CLOSE = "Click the first corner again, or press Enter, to finish.";

const TOOLS = {
  pan: {},
  region: { points: 2, save: saveRegion, hint: "Drag a rectangle around the specimen." },
  outline: {
    save: (points) => addPolygon("correlation.polygons", points),
    hint: `Click the specimen's corners. ${CLOSE}`,
  },
  hole: {
    save: (points) => addPolygon("correlation.holes", points.dragged ? circle(...points) : points),
    hint: `Drag from a round hole's centre to its rim, or click a hole's corners. ${CLOSE}`,
  },
  gauge: { points: 2, save: saveGauge, hint: "Click the two ends of the gauge." },
  scale: { points: 2, save: saveScale, hint: "Click two points that are a known distance apart." },
  axes: { points: 2, save: saveAxes, hint: "Click the origin, and then a point on the x axis." },
  point: { points: 1, save: ([point]) => addProbe("point", stored(point)), hint: "Click the point to follow." },
  line: { points: 2, save: (points) => addProbe("line", points.map(stored)), hint: "Click the two ends of the line." },
  area: { save: (points) => addProbe("area", points.map(stored)), hint: `Click the area's corners. ${CLOSE}` },
};

const choose = (tool) => update({ tool, draft: [] });

async function finish() {
  state.draft.finished = true;
  await attempt(() => TOOLS[state.tool].save(state.draft));
  choose("pan");
}

const isNear = (point, place) => distance(toScreen(point), place) < NEAR;

// Clicking the first or the last corner again, as a double click does, closes a polygon.
function addPoint(place) {
  const { draft } = state;
  if (draft.length >= 3 && (isNear(draft[0], place) || isNear(draft.at(-1), place))) return finish();
  if (draft.length && isNear(draft.at(-1), place)) return;
  draft.push(toImage(place));
  update({ draft });
  if (draft.length === (draft.dragged ? 2 : TOOLS[state.tool].points)) finish();
}

let pressed = null; // where the button went down, and whether the drag pans or moves a handle

const placeOf = (event) => [event.offsetX, event.offsetY];

canvas.onpointerdown = (event) => {
  if (!state.image || state.draft.finished) return;
  canvas.setPointerCapture(event.pointerId);
  pressed = { place: placeOf(event), pans: state.tool === "pan" || event.button !== 0 };
  if (!pressed.pans) addPoint(pressed.place);
  else if (event.button === 0) pressed.handle = handleAt(pressed.place);
};

canvas.onpointermove = (event) => {
  const place = placeOf(event);
  canvas.classList.toggle("moving", state.tool === "pan" && Boolean(pressed ? pressed.handle : handleAt(place)));
  if (pressed?.handle) {
    const { key, moved } = pressed.handle;
    if (state.dragged || distance(place, pressed.place) > NEAR / 2)
      update({ dragged: { key, value: moved(stored(toImage(place))) } });
  } else if (pressed?.pans) {
    pan(place[0] - pressed.place[0], place[1] - pressed.place[1]);
    pressed.place = place;
  } else if (pressed && state.draft.length === 1 && !isNear(state.draft[0], place)) {
    state.draft.dragged = !["outline", "area"].includes(state.tool);
  }
  update({ pointer: place });
};

async function drop({ key, value }) {
  await attempt(() => change({ [key]: value }));
  update({ dragged: null });
}

canvas.onpointerup = (event) => {
  if (pressed?.handle && state.dragged) drop(state.dragged);
  if (pressed && state.draft.dragged && !state.draft.finished) addPoint(placeOf(event));
  pressed = null;
};

canvas.onpointercancel = () => {
  pressed = null;
  update({ dragged: null });
};
canvas.onpointerleave = () => update({ pointer: null });
canvas.oncontextmenu = (event) => event.preventDefault();

addEventListener("keydown", (event) => {
  if (state.draft.finished || state.tool === "pan") return;
  if (event.key === "Escape") choose("pan");
  if (event.key === "Enter" && state.draft.length >= 3) {
    event.preventDefault();
    finish();
  }
});

$("tools").onclick = ({ target }) => target.dataset.tool && choose(target.dataset.tool);

watch(["tool"], () => {
  press($("tools"), "tool", state.tool);
  canvas.classList.toggle("drawing", state.tool !== "pan");
  showText($("hint"), TOOLS[state.tool].hint && `${TOOLS[state.tool].hint} Esc cancels.`);
});
