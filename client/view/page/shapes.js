// Draws the region, holes, gauges, probes, axes and scale where the specimen has carried them, and the
// shape being drawn.
import { LOST, TEXT, gaugeColour, probeColour } from "./colours.js";
import { rounded } from "./dom.js";
import { OK, toPresent } from "./field.js";
import { distance, setting, shownSetting, state } from "./state.js";
import { toImage, toScreen } from "./viewport.js";

const SHADOW = "#000000b0";

export const corners = ([left, top], [right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

export const regionCorners = ([x, y, width, height]) => corners([x, y], [x + width - 1, y + height - 1]);

// As [x, y, width, height] in whole pixels of the image.
export function rectangleAround(points) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((end) => {
      const edge = Math.round(end(...points.map((point) => point[axis])));
      return Math.max(0, Math.min(state.image.size[axis] - 1, edge));
    }),
  );
  return [left, top, right - left + 1, bottom - top + 1];
}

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
  drawLabel(context, ends[0], colour, text);
}

function drawLabel(context, point, colour, text) {
  const [x, y] = toScreen(point);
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
function followed(polygon) {
  const pieces = Math.ceil(64 / polygon.length);
  return polygon.flatMap(([x, y], i) => {
    const [nextX, nextY] = polygon[(i + 1) % polygon.length];
    return Array.from({ length: pieces }, (_, k) =>
      toPresent([x + ((nextX - x) * k) / pieces, y + ((nextY - y) * k) / pieces]),
    );
  });
}

const drawOutline = (context, polygon, dash) => stroke(context, followed(polygon), TEXT, { closed: true, dash });

// Keeps what is drawn next to the region and the outlines, and out of the holes.
export function clipToSpecimen({ context, width, height }) {
  const { region, polygons, holes } = setting("correlation");
  const clip = (shapes, inverted = false) => {
    context.beginPath();
    if (inverted) context.rect(0, 0, width, height);
    for (const shape of shapes) {
      const points = followed(shape).map(toScreen);
      context.moveTo(...points[0]);
      for (const point of points) context.lineTo(...point);
    }
    context.clip(inverted ? "evenodd" : "nonzero");
  };
  if (region) clip([regionCorners(region)]);
  if (polygons.length) clip(polygons);
  for (const hole of holes) clip([hole], true);
}

function drawProbe(context, { name, point, line, area }, colour) {
  const ends = (area ?? line ?? [point]).map(toPresent);
  if (!point) stroke(context, followed(area ?? line), colour, { closed: true });
  for (const end of ends) dot(context, end, colour);
  drawLabel(context, ends[0], colour, name);
}

// The origin is drawn on its material. The directions are fixed.
function drawAxes(context) {
  const LENGTH = 44;
  const { origin: from, x_towards: towards } = setting("axes");
  if (!from) return;
  const origin = toPresent(from);
  const angle = towards ? Math.atan2(towards[1] - from[1], towards[0] - from[0]) : 0;
  const turns = { x: 0, y: setting("axes.y_up") ? -Math.PI / 2 : Math.PI / 2 };
  for (const [name, turn] of Object.entries(turns)) {
    const tip = [Math.cos(angle + turn), Math.sin(angle + turn)].map(
      (part, axis) => origin[axis] + (part * LENGTH) / state.view.scale,
    );
    stroke(context, [origin, tip], TEXT, { width: 2 });
    drawLabel(context, [tip[0], tip[1] + 18 / state.view.scale], TEXT, name);
  }
  dot(context, origin, TEXT);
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
  const [region, polygons, holes] = ["region", "polygons", "holes"].map((key) =>
    shownSetting(`correlation.${key}`),
  );
  if (region) drawOutline(context, regionCorners(region), []);
  for (const polygon of polygons) drawOutline(context, polygon, []);
  for (const hole of holes) drawOutline(context, hole, [5, 4]);
  const scale = setting("scale");
  if (state.tool === "scale" && scale.from && scale.to && scale.distance)
    drawMeasure(context, [scale.from, scale.to], TEXT, `${rounded(scale.distance, 6)} mm`);
  drawAxes(context);
  for (const [i, probe] of shownSetting("probes").entries()) drawProbe(context, probe, probeColour(i));
  shownSetting("gauges").forEach(({ name, from, to }, i) => {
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
