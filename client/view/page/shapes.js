// Draws the region, holes, gauges and scale where the specimen has carried them, and the shape being drawn.
import { LOST, TEXT, gaugeColour } from "./colours.js";
import { rounded } from "./dom.js";
import { OK, toPresent } from "./field.js";
import { distance, setting, state } from "./state.js";
import { toImage, toScreen } from "./viewport.js";

const SHADOW = "#000000b0";

export const corners = ([left, top], [right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

export function circle(centre, rim) {
  const SIDES = 48;
  const radius = distance(centre, rim);
  return Array.from({ length: SIDES }, (_, i) => {
    const angle = (2 * Math.PI * i) / SIDES;
    return [centre[0] + radius * Math.cos(angle), centre[1] + radius * Math.sin(angle)];
  });
}

// A dark edge keeps the line visible on speckle.
function stroke(context, points, colour, { closed = false, dash = [], width = 1.5 } = {}) {
  context.beginPath();
  for (const point of points) context.lineTo(...toScreen(point));
  if (closed) context.closePath();
  Object.assign(context, { strokeStyle: SHADOW, lineWidth: width + 2 }).stroke();
  context.setLineDash(dash);
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
  context.setLineDash([]);
}

function dot(context, point, colour) {
  context.beginPath();
  context.arc(...toScreen(point), 4.5, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: SHADOW, lineWidth: 3 }).stroke();
  Object.assign(context, { fillStyle: colour }).fill();
}

function drawMeasure(context, ends, colour, text) {
  stroke(context, ends, colour, { width: 2 });
  for (const end of ends) dot(context, end, colour);
  const [x, y] = toScreen(ends[0]);
  const width = context.measureText(text).width + 12;
  context.beginPath();
  context.roundRect(x - width / 2, y - 27, width, 18, 4);
  Object.assign(context, { fillStyle: "#0d1117e0" }).fill();
  Object.assign(context, { fillStyle: colour, textAlign: "center", textBaseline: "middle" }).fillText(
    text,
    x,
    y - 18,
  );
}

// Straight edges bend with the specimen, so each is followed at several places.
function drawOutline(context, polygon, dash) {
  const pieces = Math.ceil(64 / polygon.length);
  const points = polygon.flatMap(([x, y], i) => {
    const [nextX, nextY] = polygon[(i + 1) % polygon.length];
    return Array.from({ length: pieces }, (_, k) =>
      toPresent([x + ((nextX - x) * k) / pieces, y + ((nextY - y) * k) / pieces]),
    );
  });
  stroke(context, points, TEXT, { closed: true, dash });
}

function drawDraft(context) {
  const { draft, tool, pointer } = state;
  if (!draft.length) return;
  const last = pointer && !draft.finished ? toImage(pointer) : draft.at(-1);
  if (tool === "region") stroke(context, corners(draft[0], last), TEXT, { closed: true });
  else if (tool === "hole" && draft.dragged) stroke(context, circle(draft[0], last), TEXT, { closed: true });
  else stroke(context, [...draft, last], TEXT);
  for (const point of draft) dot(context, point, TEXT);
}

export function drawShapes(context) {
  const { region, polygons, holes } = setting("correlation");
  if (region)
    drawOutline(context, corners(region, [region[0] + region[2] - 1, region[1] + region[3] - 1]), []);
  for (const polygon of polygons) drawOutline(context, polygon, []);
  for (const hole of holes) drawOutline(context, hole, [5, 4]);
  const scale = setting("scale");
  if (state.tool === "scale" && scale.from && scale.to && scale.distance)
    drawMeasure(context, [scale.from, scale.to], TEXT, `${rounded(scale.distance, 6)} mm`);
  setting("gauges").forEach(({ name, from, to }, i) => {
    const lost = (state.gauges?.status[state.gauges.names.indexOf(name)] ?? OK) !== OK;
    drawMeasure(
      context,
      [from, to].map(toPresent),
      lost ? LOST : gaugeColour(i),
      lost ? `${name}: lost` : name,
    );
  });
  drawDraft(context);
}
