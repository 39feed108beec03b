// A line chart on a canvas.
import { LINE, QUIET } from "./colours.js";
import { prepare, rounded } from "./dom.js";

const MARGIN = { left: 58, right: 10, top: 10, bottom: 34 };

// Round values between the two ends, about this many.
export function ticks(low, high, about) {
  const rough = (high - low) / Math.max(1, about);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power * 1.4 >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function extent(lines, axis, least) {
  let [low, high] = [0, 0];
  for (const { points } of lines) {
    for (const point of points) {
      if (point[axis] < low) low = point[axis];
      if (point[axis] > high) high = point[axis];
    }
  }
  const pad = Math.max(0.05 * (high - low), (least - (high - low)) / 2);
  return [low - pad, high + pad];
}

function drawAxes(context, box, x, y) {
  context.beginPath();
  Object.assign(context, {
    fillStyle: QUIET,
    strokeStyle: LINE,
    lineWidth: 1,
    textAlign: "center",
    textBaseline: "top",
  });
  for (const value of ticks(...x.range, box.width / 80)) {
    context.moveTo(Math.round(x.place(value)) + 0.5, box.top);
    context.lineTo(Math.round(x.place(value)) + 0.5, box.top + box.height);
    context.fillText(rounded(value, 7), x.place(value), box.top + box.height + 5);
  }
  context.fillText(x.label, box.left + box.width / 2, box.top + box.height + 20);
  Object.assign(context, { textAlign: "right", textBaseline: "middle" });
  for (const value of ticks(...y.range, box.height / 26)) {
    context.moveTo(box.left, Math.round(y.place(value)) + 0.5);
    context.lineTo(box.left + box.width, Math.round(y.place(value)) + 0.5);
    context.fillText(rounded(value, 7), box.left - 6, y.place(value));
  }
  context.stroke();
  context.save();
  context.rotate(-Math.PI / 2);
  Object.assign(context, { textAlign: "center", textBaseline: "top" }).fillText(
    y.label,
    -box.top - box.height / 2,
    0,
  );
  context.restore();
}

// A point that is not a number breaks the line.
function drawLine(context, { points, colour, mark }, x, y) {
  context.beginPath();
  let joined = false;
  for (const point of points) {
    const known = Number.isFinite(point[0] + point[1]);
    if (known && joined) context.lineTo(x.place(point[0]), y.place(point[1]));
    else if (known) context.moveTo(x.place(point[0]), y.place(point[1]));
    joined = known;
  }
  Object.assign(context, {
    strokeStyle: colour,
    fillStyle: colour,
    lineWidth: 1.5,
    lineJoin: "round",
  }).stroke();
  const dot = mark === undefined ? points.at(-1) : mark;
  if (!dot || !Number.isFinite(dot[0] + dot[1])) return;
  context.beginPath();
  context.arc(x.place(dot[0]), y.place(dot[1]), mark ? 4.5 : 3, 0, 2 * Math.PI);
  context.fill();
}

// Along an x axis that `leads`, such as time, height does not count.
function nearestPoint(lines, x, y, [left, top]) {
  let [nearest, least] = [null, Infinity];
  for (const point of lines.flatMap(({ points }) => points)) {
    const down = x.leads ? 0 : y.place(point[1]) - top;
    const away = Math.hypot(x.place(point[0]) - left, down);
    if (away < least) [nearest, least] = [point, away];
  }
  return nearest;
}

// Lines are {colour, points, mark}; the mark is a point or null, and by default the last. An axis has a label,
// and either a range or the least width of a fitted one. Gives a function that finds the point nearest a place.
export function drawChart(canvas, { lines, x, y, empty }) {
  const { context, width, height } = prepare(canvas);
  if (!lines.some(({ points }) => points.length)) {
    Object.assign(context, { fillStyle: QUIET, textAlign: "center" }).fillText(
      empty,
      width / 2,
      height / 2,
      width,
    );
    return null;
  }
  const box = {
    ...MARGIN,
    width: width - MARGIN.left - MARGIN.right,
    height: height - MARGIN.top - MARGIN.bottom,
  };
  const scaled = (axis, index, start, length) => {
    const range = axis.range ?? extent(lines, index, axis.least);
    return {
      ...axis,
      range,
      place: (value) => start + (length * (value - range[0])) / (range[1] - range[0]),
    };
  };
  const [across, up] = [scaled(x, 0, box.left, box.width), scaled(y, 1, box.top + box.height, -box.height)];
  drawAxes(context, box, across, up);
  for (const line of lines) drawLine(context, line, across, up);
  return (place) => nearestPoint(lines, across, up, place);
}
