// Zoom and pan. Image coordinates are the daemon's: (0, 0) is the centre of the top-left pixel.
import { $, setText } from "./dom.js";
import { setting, state, update, watch } from "./state.js";

const canvas = $("scene");
const MARGIN = 12;
const LEGEND_WIDTH = 100;
const MOST_ZOOM = 40;

let fitted = true;
let fittedSize = "";

export function toScreen([x, y]) {
  const { scale, left, top } = state.view;
  return [left + (x + 0.5) * scale, top + (y + 0.5) * scale];
}

export function toImage([x, y]) {
  const { scale, left, top } = state.view;
  return [(x - left) / scale - 0.5, (y - top) / scale - 0.5];
}

const frameSize = () =>
  state.status?.image?.width ? [state.status.image.width, state.status.image.height] : null;

// The part of the image's width, as [left, right], that a specimen much taller than wide needs; else null.
function tallSpan() {
  const TALL = 1.2;
  const ROOM = 0.25; // of the region's width on each side, for it to move in
  const [width, height] = frameSize();
  const [x, , across, down] = setting("correlation.region") ?? [0, 0, width, height];
  if (down < TALL * across) return null;
  return [Math.max(0, x - ROOM * across), Math.min(width, x + (1 + ROOM) * across)];
}

// A tall specimen gets the window's whole height, with the charts beside it.
function fit() {
  if (!frameSize()) return;
  const [width, height] = frameSize();
  document.body.classList.toggle("tall", Boolean(tallSpan()));
  const [from, to] = tallSpan() ?? [0, width];
  const room = [canvas.clientWidth - LEGEND_WIDTH, canvas.clientHeight];
  const scale = Math.max(0.001, Math.min((room[0] - 2 * MARGIN) / (to - from), (room[1] - 2 * MARGIN) / height));
  const middle = width * scale < room[0] ? width / 2 : (from + to) / 2;
  fitted = true;
  fittedSize = String([frameSize(), tallSpan()]);
  update({
    view: {
      scale,
      left: room[0] / 2 - middle * scale,
      top: (room[1] - height * scale) / 2,
      least: Math.min(scale, room[0] / width) / 2,
    },
  });
}

export function pan(dx, dy) {
  fitted = false;
  update({ view: { ...state.view, left: state.view.left + dx, top: state.view.top + dy } });
}

function zoom(event) {
  event.preventDefault();
  if (!state.view) return;
  const { scale, left, top, least } = state.view;
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  const next = Math.max(least, Math.min(MOST_ZOOM, scale * Math.exp(-pixels / 500)));
  const about = (fixedPoint, edge) => fixedPoint - ((fixedPoint - edge) * next) / scale;
  fitted = false;
  update({ view: { scale: next, left: about(event.offsetX, left), top: about(event.offsetY, top), least } });
}

// The crop that is in sight, and the size to reduce it to, as the preview topic names them. The crop is widened
// to a coarse grid, so that a small pan needs no other.
export function visibleView() {
  const GRID = 32;
  const LARGEST = 1280;
  const size = frameSize();
  const first = toImage([0, 0]).map((value, axis) =>
    Math.max(0, Math.min(size[axis] - 1, Math.floor(value / GRID) * GRID)),
  );
  const last = toImage([canvas.clientWidth, canvas.clientHeight]);
  const sides = last.map((value, axis) =>
    Math.max(1, Math.min(size[axis], Math.ceil((value + 1) / GRID) * GRID) - first[axis]),
  );
  const longest = Math.max(...sides);
  const factor = Math.max(1, Math.round(1 / (state.view.scale * devicePixelRatio)));
  return [...first, ...sides, Math.min(LARGEST, Math.ceil(longest / factor))];
}

canvas.addEventListener("wheel", zoom, { passive: false });
$("fit").onclick = fit;
new ResizeObserver(() => (fitted ? fit() : update({ view: state.view }))).observe(canvas);
watch(["status"], () => frameSize() && String([frameSize(), tallSpan()]) !== fittedSize && fit());
watch(["view"], () => state.view && setText($("zoom"), `${Math.round(state.view.scale * 100)}%`));
