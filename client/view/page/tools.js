// The mouse: panning, and drawing regions, holes, gauges and the scale. Shapes are drawn on the specimen as it
// is now, and stored where that material lay in the reference.
import { change, withStage } from "./api.js";
import { $, ask, attempt, parseNumber, press, showText } from "./dom.js";
import { toReference } from "./field.js";
import { circle, corners } from "./shapes.js";
import { distance, setting, state, update, watch } from "./state.js";
import { pan, toImage, toScreen } from "./viewport.js";

const canvas = $("scene");
const NEAR = 6; // screen pixels within which a drag is a click, and a click is on a corner

const tidy = (point) => point.map((value) => Math.round(value * 10) / 10);
const stored = (point) => tidy(toReference(point));

function saveRegion(points) {
  const placed = corners(...points).map(toReference);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((end) => {
      const edge = Math.round(end(...placed.map((point) => point[axis])));
      return Math.max(0, Math.min(state.image.size[axis] - 1, edge));
    }),
  );
  return change({ "correlation.region": [left, top, right - left + 1, bottom - top + 1] });
}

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
  region: { pair: true, save: saveRegion, hint: "Drag a rectangle around the specimen." },
  outline: {
    save: (points) => addPolygon("correlation.polygons", points),
    hint: `Click the specimen's corners. ${CLOSE}`,
  },
  hole: {
    save: (points) => addPolygon("correlation.holes", points.dragged ? circle(...points) : points),
    hint: `Drag from a round hole's centre to its rim, or click a hole's corners. ${CLOSE}`,
  },
  gauge: { pair: true, save: saveGauge, hint: "Click the two ends of the gauge." },
  scale: { pair: true, save: saveScale, hint: "Click two points that are a known distance apart." },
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
  if (draft.length === 2 && (TOOLS[state.tool].pair || draft.dragged)) finish();
}

let pressed = null; // where the button went down, and whether the drag pans

const placeOf = (event) => [event.offsetX, event.offsetY];

canvas.onpointerdown = (event) => {
  if (!state.image || state.draft.finished) return;
  canvas.setPointerCapture(event.pointerId);
  pressed = { place: placeOf(event), pans: state.tool === "pan" || event.button !== 0 };
  if (!pressed.pans) addPoint(pressed.place);
};

canvas.onpointermove = (event) => {
  const place = placeOf(event);
  if (pressed?.pans) {
    pan(place[0] - pressed.place[0], place[1] - pressed.place[1]);
    pressed.place = place;
  } else if (pressed && state.draft.length === 1 && !isNear(state.draft[0], place)) {
    state.draft.dragged = state.tool !== "outline";
  }
  update({ pointer: place });
};

canvas.onpointerup = (event) => {
  if (pressed && state.draft.dragged && !state.draft.finished) addPoint(placeOf(event));
  pressed = null;
};

canvas.onpointercancel = () => (pressed = null);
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
