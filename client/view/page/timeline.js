// Going from frame to frame of a review. Only the newest wish is fetched, so the slider never queues requests.
import { Refusal, request, sleep } from "./api.js";
import { $, count, rounded, setText } from "./dom.js";
import { Field } from "./field.js";
import { messages, paint } from "./messages.js";
import { setting, state, update, watch } from "./state.js";
import { visibleView } from "./viewport.js";

let wanted = 0;
let fetched; // what the picture is of
let fetching = null;
let playing = false;
let untouched = true;

const lastFrame = () => Number($("slider").max);
const wish = () => JSON.stringify([wanted, visibleView(), state.status.generation]);

async function fetchFrame() {
  const frame = wanted;
  const found = {};
  for (const message of messages(await request("frame", { frame, view: visibleView() })))
    found[message.part] = message;
  const { image, field, probes, readings } = found;
  update({
    frame,
    readings,
    gauges: readings.gauges ?? null,
    channels: readings.channels ?? null,
    probes: probes ? { ...probes, ...probes.data } : null,
    field: field ? new Field(field) : null,
    image: paint(image),
    previewProblem: null,
  });
}

async function catchUp() {
  while (state.status && state.view && fetched !== wish()) {
    fetched = wish();
    try {
      await fetchFrame();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      update({ frame: wanted, readings: null, gauges: null, channels: null, probes: null, field: null });
      update({ previewProblem: error.message });
    }
  }
}

const follow = () => (fetching ??= catchUp().finally(() => (fetching = null)));

export function goTo(frame) {
  untouched = false;
  wanted = Math.max(0, Math.min(lastFrame(), frame));
  $("slider").value = wanted;
  return follow();
}

function setPlaying(value) {
  playing = value;
  $("play").ariaPressed = value;
  setText($("play"), value ? "Pause" : "Play");
}

let showing = 0; // tells a pause and a new start from playing on

async function play() {
  const own = ++showing;
  setPlaying(!playing);
  if (playing && wanted === lastFrame()) await goTo(0);
  while (playing && own === showing && wanted < lastFrame())
    await Promise.all([goTo(wanted + 1), sleep(1000 / setting("export.fps"))]);
  if (own === showing) setPlaying(false);
}

export function stopAt(frame) {
  setPlaying(false);
  return goTo(frame);
}

function showMoment() {
  const seconds = state.readings?.time_s;
  const facts = [`${count(state.frame)} of ${count(lastFrame())}`];
  if (Number.isFinite(seconds)) facts.push(`${rounded(seconds, 6)} s`);
  setText($("moment"), facts.join(" · "));
}

const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };

addEventListener("keydown", (event) => {
  if (event.target.closest?.("input, select, textarea, dialog") || !(event.key in STEPS)) return;
  event.preventDefault();
  stopAt(wanted + STEPS[event.key]);
});

$("play").onclick = play;
$("slider").oninput = () => stopAt($("slider").valueAsNumber);
for (const [id, step] of Object.entries({ first: -Infinity, back: -1, forward: 1, last: Infinity }))
  $(id).onclick = () => stopAt(wanted + step);

// The reference has nothing to show, so the first results open on the last frame.
watch(["status"], () => {
  if (!state.status) return;
  $("slider").max = state.status.review.frames - 1;
  if (!state.status.review.has_results) return;
  if (untouched && state.tool === "pan" && !state.dragged && !$("question").open) goTo(lastFrame());
  untouched = false;
});
watch(["status", "view"], follow);
watch(["frame"], showMoment);
