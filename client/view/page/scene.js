// Paints the image, the overlay and the shapes, and shows the values under the pointer.
import { $, count, element, fixed, prepare, setText, whenPainting } from "./dom.js";
import { OK, currentField } from "./field.js";
import { QUANTITIES, drawOverlay } from "./overlay.js";
import { clipToSpecimen, drawShapes } from "./shapes.js";
import { state, watch } from "./state.js";
import { toImage, toScreen } from "./viewport.js";

const paintTimes = [];
let painted;

function drawImage(context, canvas, { crop, factor }) {
  const [left, top] = toScreen([crop[0] - 0.5, crop[1] - 0.5]);
  const { scale } = state.view;
  context.imageSmoothingEnabled = factor * scale < 4;
  context.drawImage(
    canvas,
    0,
    0,
    crop[2] / factor,
    crop[3] / factor,
    left,
    top,
    crop[2] * scale,
    crop[3] * scale,
  );
}

function fieldRows(field, point) {
  const reference = field.backward(point);
  const index = field.indexAt(reference);
  if (field.referenceOf(index).some((value, axis) => Math.abs(value - reference[axis]) > field.step))
    return [];
  const status = field.data.status[index];
  if (status !== OK) return [["not measured", state.tables.statuses[status].replaceAll("_", " ")]];
  return Object.entries(QUANTITIES)
    .filter(([name]) => field.data[name])
    .map(([name, { symbol, units }]) => [
      symbol,
      `${fixed(field.data[name][index] * units().factor, 4)} ${units().unit}`,
    ]);
}

function showProbe(field, { width, height }) {
  const probe = $("probe");
  const point = state.pointer && toImage(state.pointer);
  probe.hidden =
    !point ||
    state.tool !== "pan" ||
    Boolean(state.dragged) ||
    point.some((value, axis) => value < -0.5 || value > state.image.size[axis] - 0.5);
  if (probe.hidden) return;
  const rows = [
    ["x, y", `${point.map((value) => fixed(value, 0)).join(", ")} px`],
    ...(field ? fieldRows(field, point) : []),
  ];
  probe.replaceChildren(
    ...rows.map((cells) => element("tr", {}, ...cells.map((text) => element("td", {}, text)))),
  );
  const beside = (position, size, room) =>
    position + 16 + size < room ? position + 16 : Math.max(0, position - 16 - size);
  probe.style.left = `${beside(state.pointer[0], probe.offsetWidth, width)}px`;
  probe.style.top = `${beside(state.pointer[1], probe.offsetHeight, height)}px`;
}

function showCaption(image, field) {
  const WINDOW_MS = 2000;
  const now = performance.now();
  if (painted !== image) paintTimes.push(now);
  painted = image;
  while (paintTimes[0] < now - WINDOW_MS) paintTimes.shift();
  const facts = [`${image.size.join(" × ")} px`, `frame ${count(image.seq)}`];
  if (state.tables.review && image.file) facts.push(image.file);
  if (image.undeformed) facts.push("on the reference image");
  const lag = state.tables.review ? 0 : Math.max(1, (state.status?.fps ?? 0) / 5);
  if (field && Math.abs(field.seq - image.seq) > lag)
    facts.push(`field of frame ${count(field.seq)}`);
  if (paintTimes.length > 1 && state.status?.state === "running")
    facts.push(`${Math.round((1000 * paintTimes.length) / WINDOW_MS)} frames/s shown`);
  setText($("caption"), facts.join(" · "));
}

function draw() {
  const surface = prepare($("scene"));
  $("empty").hidden = Boolean(state.image);
  if (!state.image || !state.view) return;
  const field = currentField();
  drawImage(surface.context, state.image.canvas, state.image);
  if (state.image.marks) {
    surface.context.save();
    clipToSpecimen(surface);
    drawImage(surface.context, state.image.marks, state.image);
    surface.context.restore();
  }
  drawOverlay(surface, field);
  drawShapes(surface.context);
  showProbe(field, surface);
  showCaption(state.image, field);
}

const redraw = whenPainting(draw);

watch(["image", "field", "view", "draft", "pointer", "settings", "tool", "dragged"], redraw);
watch(["status"], () => state.status?.state !== "running" && redraw());
