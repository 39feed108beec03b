// The image's histogram, focus figure and saturation.
import { BAD, QUIET } from "./colours.js";
import { $, fixed, prepare, rounded, setText } from "./dom.js";
import { hasStage, state, watch } from "./state.js";

const PERIOD_MS = 200;
const TOO_SATURATED = 0.01;

let timer = null;

function drawHistogram(bins, levels, saturated) {
  const { context, width, height } = prepare($("histogram"));
  const [tallest, floor, bar] = [Math.max(1, ...bins), height - 15, width / bins.length];
  bins.forEach((samples, i) => {
    // The square root keeps the speckle's levels visible beside a plain background's peak.
    const top = floor * Math.sqrt(samples / tallest);
    context.fillStyle = saturated && i === bins.length - 1 ? BAD : "#6f86ad";
    context.fillRect(i * bar, floor - top, bar - 1, top);
  });
  Object.assign(context, { fillStyle: QUIET, textAlign: "left" }).fillText(
    rounded(levels[0], 5),
    0,
    height - 2,
  );
  Object.assign(context, { textAlign: "right" }).fillText(rounded(levels[1], 5), width, height - 2);
}

function show() {
  timer = null;
  const { data, levels, mean_gradient: focus, saturated_fraction: saturated } = state.image;
  const known = hasStage("sobel");
  drawHistogram(data.histogram, levels, saturated > 0);
  setText($("focus"), known ? rounded(focus, 4) : "needs Sobel");
  setText($("saturated"), known ? `${fixed(100 * saturated, 2)} %` : "needs Sobel");
  $("saturated").className = known && saturated > TOO_SATURATED ? "bad" : "";
}

watch(["image", "status"], () => {
  if (state.image && timer === null) timer = setTimeout(show, PERIOD_MS);
});
