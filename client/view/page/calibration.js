// The dialog that calibrates: it shows what is detected and which poses are missing. The daemon keeps a pose by
// itself when the target is still.
import { change, repeat, request, sleep } from "./api.js";
import { $, download, element, parseNumber, sentence, setText, showText, toast } from "./dom.js";
import { setting, state } from "./state.js";
import { cameraCount, drawWhole, pullWhole } from "./stereo.js";

const canvases = $("target-views").children;
let looking = false;
let last = null; // the last look
let first = null; // camera 0's image
let rig = null;

function say(text, isError = false) {
  $("target-state").className = isError ? "error" : "";
  setText($("target-state"), sentence(text));
}

async function sayFailure(action) {
  try {
    await action();
  } catch (error) {
    say(error.message, true);
  }
}

function drawCameras() {
  [first, state.secondImage].forEach((image, camera) => {
    canvases[camera].hidden = camera >= cameraCount();
    if (!image || canvases[camera].hidden) return;
    const { context, place } = drawWhole(canvases[camera], image);
    context.fillStyle = last?.still ? "#3fcf8e" : "#f2c14e";
    for (const [x, y] of (last?.marks[camera] ?? []).map(place)) context.fillRect(x - 2, y - 2, 4, 4);
  });
}

function showProgress({ poses, missing }) {
  $("target-missing").replaceChildren(...missing.map((text) => element("li", {}, `Missing: ${text}`)));
  $("target-solve").disabled = poses < 3;
}

function showFit(fit) {
  rig = fit?.rig;
  const weak = (rig?.weak ?? []).map((name) => `${name} is weak: add poses that are tilted more\n`);
  const dropped = (rig?.images ?? []).filter((image) => image.dropped).map((image) => `${image.name} is dropped: ${image.dropped}\n`);
  showText($("target-fit"), fit ? [fit.text, ...dropped, ...weak].join("") : null);
  $("target-fit").scrollTop = $("target-fit").scrollHeight;
  $("target-save").disabled = $("target-use").disabled = !rig;
}

function describe({ marks, still, kept, poses }) {
  const blind = marks.findIndex((found) => found.length === 0);
  const advice =
    blind >= 0 ? `camera ${blind} does not see the target` : kept ? "kept" : still ? "move it to a new pose" : "hold it still";
  return `${poses} ${poses === 1 ? "pose" : "poses"} · ${advice}`;
}

async function look() {
  if (setting("camera.trigger")?.toLowerCase() === "software") setTimeout(() => request("trigger").catch(() => {}), 100);
  const seen = await request("calibrate", { action: "look" });
  if (!looking) return;
  last = seen;
  say(describe(last));
  showProgress(last);
}

async function begin() {
  const target = $("target-kind").value;
  const grid = target === "chessboard" ? $("target-grid").value.split(/[x×]/i).map(parseNumber) : undefined;
  const pitch = parseNumber($("target-pitch").value);
  showProgress(await request("calibrate", { action: "begin", target, pitch, grid }));
  showFit(null);
  setText($("target-begin"), "Begin again");
  looking = true;
}

async function use() {
  const { cameras, rotation, translation } = rig;
  const lenses = cameras.map(({ camera_matrix, distortion, size }) => ({ camera_matrix, distortion, size }));
  await change(
    cameras.length === 2
      ? { "stereo.rig": { cameras: lenses, rotation, translation } }
      : { "lens.camera_matrix": lenses[0].camera_matrix, "lens.distortion": lenses[0].distortion },
  );
  $("calibration").close();
  toast("The calibration is in use. Put the specimen in place, and press Reference.");
}

$("calibrate").onclick = () => $("calibration").showModal();
$("target-kind").onchange = () => ($("target-grid").parentElement.hidden = $("target-kind").value === "dots");
$("target").onsubmit = (event) => {
  event.preventDefault();
  sayFailure(begin);
};
$("target-solve").onclick = async () => {
  try {
    showFit(await request("calibrate", { action: "fit" }));
  } catch (error) {
    showFit(null);
    showText($("target-fit"), sentence(error.message));
  }
};
$("target-save").onclick = () => download("rig.json", `${JSON.stringify(rig, null, 2)}\n`);
$("target-use").onclick = () => sayFailure(use);

repeat(async () => looking && $("calibration").open && (await sayFailure(look)), 250);
repeat(async () => {
  if (!$("calibration").open || !state.status?.image?.width) return sleep(200);
  first = (await pullWhole(0)) ?? first;
  drawCameras();
}, 0);
