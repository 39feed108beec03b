// The deformed surface in three dimensions, in the colours of the picture. Dragging turns it.
import { QUIET, pack } from "./colours.js";
import { prepare, rounded, whenPainting } from "./dom.js";
import { OK, currentField } from "./field.js";
import { shownScale } from "./overlay.js";
import { watch } from "./state.js";

const HOME = { yaw: -0.5, pitch: 0.45, zoom: 1 };
const PLAIN = pack(170, 178, 190);

let pose = { ...HOME };
let frame = null; // the middle and the size of the reference shape, which stay while that shape does
const layer = document.createElement("canvas");

// To the viewer's axes: x right, y down and z away.
function rotation() {
  const [cy, sy, cp, sp] = [pose.yaw, pose.pitch].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
  return (x, y, z) => {
    const depth = sy * x + cy * z;
    return [cy * x - sy * z, cp * y - sp * depth, sp * y + cp * depth];
  };
}

function findFrame({ data, generation, run, x0, y0, rows, columns }) {
  const key = String([generation, run, x0, y0, rows, columns, data.z_mm.find(Number.isFinite)]);
  if (frame?.key === key) return frame;
  const ends = [data.x_mm, data.y_mm, data.z_mm].map((values) => {
    const sorted = values.filter(Number.isFinite).sort();
    return [sorted[0], sorted.at(-1)];
  });
  const sides = ends.map(([low, high]) => high - low);
  frame = { key, sides, middle: ends.map(([low, high]) => (low + high) / 2) };
  return frame;
}

// Each point's place on the canvas and its depth, in the canvas's pixels; null unless it was measured.
function project({ data }, width, height) {
  const turn = rotation();
  const scale = (pose.zoom * Math.min(width, 1.3 * height)) / Math.hypot(...frame.sides);
  const [mx, my, mz] = frame.middle;
  return Array.from(data.status, (status, i) => {
    if (status !== OK) return null;
    const [x, y, z] = turn(
      data.x_mm[i] + data.u_mm[i] - mx,
      data.y_mm[i] + data.v_mm[i] - my,
      data.z_mm[i] + data.w_mm[i] - mz,
    );
    return [width / 2 + scale * x, height / 2 + scale * y, scale * z];
  });
}

// A facet is lit from the viewer, and hidden behind nearer ones.
function fillFacet({ data, width, height }, depths, [a, b, c], colour) {
  const [bx, by, bz, cx, cy, cz] = [b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2]];
  const area = bx * cy - cx * by;
  const light = 0.45 + (0.55 * Math.abs(area)) / Math.hypot(by * cz - bz * cy, bz * cx - bx * cz, area);
  const lit = [0, 8, 16].map((shift) => ((colour >>> shift) & 255) * light);
  const [left, top] = [0, 1].map((axis) => Math.max(0, Math.ceil(Math.min(a[axis], b[axis], c[axis]))));
  const [right, bottom] = [width, height].map((side, axis) => Math.min(side - 1, Math.max(a[axis], b[axis], c[axis])));
  for (let y = top; y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const s = ((x - a[0]) * cy - cx * (y - a[1])) / area;
      const t = (bx * (y - a[1]) - (x - a[0]) * by) / area;
      const [at, depth] = [y * width + x, a[2] + s * bz + t * cz];
      if (!(s >= -1e-4 && t >= -1e-4 && s + t <= 1.0001 && depth < depths[at])) continue;
      depths[at] = depth;
      data.set(lit, 4 * at);
      data[4 * at + 3] = 255;
    }
  }
}

function colourer(field) {
  const { name, range, palette } = shownScale();
  const values = field.data[name];
  return (corners) => {
    const mean = values ? corners.reduce((sum, i) => sum + values[i], 0) / 3 : NaN;
    if (Number.isNaN(mean)) return PLAIN;
    return palette[Math.max(0, Math.min(255, Math.floor((256 * (mean - range[0])) / (range[1] - range[0]))))];
  };
}

function paint(field, width, height) {
  const [points, colourOf] = [project(field, width, height), colourer(field)];
  const [image, depths] = [new ImageData(width, height), new Float32Array(width * height).fill(Infinity)];
  for (let a = 0; a < (field.rows - 1) * field.columns; a++) {
    if (a % field.columns === field.columns - 1) continue;
    const [b, c, d] = [a + 1, a + field.columns, a + field.columns + 1];
    for (const corners of [[a, b, c], [d, c, b]]) {
      const places = corners.map((i) => points[i]);
      if (places.every(Boolean)) fillFacet(image, depths, places, colourOf(corners));
    }
  }
  Object.assign(layer, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

function drawAxes(context, height) {
  const turn = rotation();
  Object.assign(context, { strokeStyle: QUIET, fillStyle: QUIET, textAlign: "center", textBaseline: "middle" });
  context.beginPath();
  [..."xyz"].forEach((name, axis) => {
    const [x, y] = turn(...[0, 1, 2].map((each) => Number(each === axis)));
    context.moveTo(28, height - 30);
    context.lineTo(28 + 16 * x, height - 30 + 16 * y);
    context.fillText(name, 28 + 23 * x, height - 30 + 23 * y);
  });
  context.stroke();
  context.textAlign = "left";
  context.fillText(`${frame.sides.map((side) => rounded(side, 3)).join(" × ")} mm`, 60, height - 8);
}

function draw(canvas) {
  if (!canvas.clientWidth || !canvas.clientHeight) return;
  const { context, width, height } = prepare(canvas);
  const field = currentField();
  if (!field?.data.z_mm || !field.data.status.includes(OK)) return;
  findFrame(field);
  paint(field, width, height);
  context.drawImage(layer, 0, 0);
  drawAxes(context, height);
}

export function showSurfaceIn(canvas) {
  // The picture is painted first, and settles the scale.
  const redraw = whenPainting(() => setTimeout(() => draw(canvas)));
  const move = (change) => {
    pose = { ...pose, ...change };
    redraw();
  };
  let held = null;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    held = { x: event.clientX, y: event.clientY, ...pose };
  };
  canvas.onpointermove = (event) =>
    held && move({ yaw: held.yaw + (event.clientX - held.x) / 100, pitch: held.pitch + (event.clientY - held.y) / 100 });
  canvas.onlostpointercapture = () => (held = null);
  canvas.ondblclick = () => move(HOME);
  canvas.onwheel = (event) => {
    event.preventDefault();
    move({ zoom: Math.max(0.3, Math.min(10, pose.zoom * Math.exp(-event.deltaY / 500))) });
  };
  new ResizeObserver(redraw).observe(canvas);
  watch(["field", "view"], redraw);
}
