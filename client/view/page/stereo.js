// With two cameras: a pane beside the picture for camera 1 and the surface, and millimetres in the menu.
import { call, repeat, sleep } from "./api.js";
import { $, element, prepare, whenPainting } from "./dom.js";
import { messages, paintInto } from "./messages.js";
import { QUANTITIES } from "./overlay.js";
import { setting, state, update, watch } from "./state.js";
import { showSurfaceIn } from "./surface.js";

const id = crypto.randomUUID().slice(0, 8);
const IN_SPACE = {
  u_mm: ["u", "Displacement u in space"],
  v_mm: ["v", "Displacement v in space"],
  w_mm: ["w", "Displacement w, away from the cameras"],
  z_mm: ["z", "Shape z, away from the cameras"],
};

const figure = (caption, canvas) => element("figure", {}, element("figcaption", {}, ...caption), canvas);
const hint = element("span", { className: "quiet detail" }, "drag to turn");
const second = figure(["Camera 1"], element("canvas", { id: "camera-1" }));
const space = figure(["Surface", element("span", { className: "space" }), hint], element("canvas", { id: "surface" }));
const pane = element("div", { id: "stereo" }, second, space);
const pictures = [0, 1].map(() => document.createElement("canvas"));

export const cameraCount = () => state.status?.image?.cameras ?? 1;

// A camera's whole image, reduced; null if none has come since the last call.
export async function pullWhole(camera) {
  const { width, height } = state.status.image;
  const view = [0, 0, width, height, 800, camera ? "image_1" : "image"].join();
  const all = [...messages(await call("preview", { id: `${id}-${camera}`, view }))];
  const last = all.findLast((message) => message.part === "image");
  return last ? { size: last.size, factor: last.factor, canvas: paintInto(pictures[camera], last) } : null;
}

// Fits the image into the canvas. Gives the context, and the place on it of each of the image's pixels.
export function drawWhole(canvas, image) {
  const { context, width, height } = prepare(canvas);
  const scale = Math.min(width / image.size[0], height / image.size[1]);
  const [across, down] = image.size.map((side) => side * scale);
  const [left, top] = [(width - across) / 2, (height - down) / 2];
  context.drawImage(image.canvas, 0, 0, ...image.size.map((side) => side / image.factor), left, top, across, down);
  return { context, place: ([x, y]) => [left + (x + 0.5) * scale, top + (y + 0.5) * scale] };
}

function listQuantities(inSpace) {
  if (!$("quantity").length || inSpace === "w_mm" in QUANTITIES) return;
  for (const [name, [symbol, menu]] of Object.entries(IN_SPACE)) {
    if (inSpace) {
      QUANTITIES[name] = { menu, symbol, least: 0.005, units: () => ({ unit: "mm", factor: 1 }) };
      $("quantity").add(new Option(menu, name), $("quantity").length - 1);
    } else {
      delete QUANTITIES[name];
      $("quantity").querySelector(`[value=${name}]`).remove();
    }
  }
}

function arrange() {
  if (!state.status || !state.settings) return;
  second.hidden = cameraCount() < 2 || state.tables.review;
  space.hidden = !setting("stereo.rig");
  pane.hidden = second.hidden && space.hidden;
  listQuantities(!space.hidden);
  if (pane.hidden || pane.isConnected) return;
  const [stage, panes] = [$("stage"), element("div", { id: "panes" })];
  stage.replaceWith(panes);
  panes.append(stage, pane);
}

async function pullSecond() {
  if (!pane.isConnected || second.hidden || !state.status || document.hidden) return sleep(200);
  const image = await pullWhole(1);
  if (image) update({ secondImage: image });
}

const drawSecond = whenPainting(() => state.secondImage && drawWhole(second.lastChild, state.secondImage));

showSurfaceIn(space.lastChild);
new ResizeObserver(drawSecond).observe(second.lastChild);
watch(["status", "settings"], arrange);
watch(["secondImage"], drawSecond);
repeat(pullSecond, 0);
