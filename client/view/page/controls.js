// The buttons that drive the daemon, and those that choose what is shown.
import { change, command, withStage } from "./api.js";
import { showCheck } from "./check.js";
import { $, ask, attempt, count, press, setText, toast } from "./dom.js";
import { hasStage, setting, state, update, watch } from "./state.js";

const isRecording = () => ["armed", "recording"].includes(state.status?.record?.state);

async function record() {
  if (isRecording()) {
    const reply = await command("record", { stop: true });
    return toast(`Saved ${reply.record?.path ?? "the recording"}`);
  }
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString();
  await ask({
    title: "Record",
    label: "Name of the recording",
    initial: `test-${local.slice(0, 10)}-${local.slice(11, 19).replaceAll(":", "")}`,
    accept: (name) => command("record", { name }),
  });
}

const always = () => true;
const isStopped = (status) => ["stopped", "fault"].includes(status.state);

const BUTTONS = {
  start: { run: () => command("start"), when: isStopped },
  stop: { run: () => command("stop"), when: (status) => status.state !== "stopped" },
  // The picture comes as a preview, so the reply need hold no more than a pixel.
  snap: { run: () => command("snap", { crop: [0, 0, 1, 1] }), when: isStopped },
  reference: {
    run: () => command("reference").then(() => toast("The next frame becomes the reference.")),
    when: always,
  },
  tare: {
    run: () => command("tare").then(() => toast("The gauges are zeroed.")),
    when: () => setting("gauges").length > 0,
  },
  check: { run: showCheck, when: always },
  record: { run: record, when: always },
};

function describeRecording({ state: phase = "idle", written, full_in_s: seconds } = {}) {
  if (phase !== "recording") return phase === "idle" ? "off" : phase;
  const left = seconds > 7200 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 60)} min`;
  return `${count(written)} frames${seconds > 0 ? `, disk full in ${left}` : ""}`;
}

function showControls() {
  const { status } = state;
  for (const [id, button] of Object.entries(BUTTONS))
    $(id).disabled = !status || button.busy || !button.when(status);
  $("memory").disabled = !status;
  $("record").classList.toggle("on", isRecording());
  setText($("record"), isRecording() ? "Stop recording" : "Record");
  setText($("recording"), status ? describeRecording(status.record) : "–");
}

for (const [id, button] of Object.entries(BUTTONS)) {
  $(id).onclick = async () => {
    button.busy = $(id).disabled = true;
    await attempt(button.run);
    button.busy = false;
    showControls();
  };
}

const showMemory = () => ($("memory").value = setting("memory.mode"));

$("memory").onchange = async () => {
  await attempt(async () =>
    toast(`The ring is now in ${(await command("memory", { mode: $("memory").value })).mode} memory.`),
  );
  showMemory();
};

$("layers").onclick = ({ target }) =>
  attempt(async () => {
    const { layer = state.layer } = target.dataset;
    if (layer === "sobel" && !hasStage("sobel")) await change({ pipeline: withStage("sobel") });
    update({ layer });
  });

watch(["status"], showControls);
watch(["layer"], () => press($("layers"), "layer", state.layer));
watch(["settings"], () => state.layer === "sobel" && !hasStage("sobel") && update({ layer: "image" }));
watch(["settings"], showMemory);
watch(["described"], () => {
  const { choices } = state.described.find(({ key }) => key === "memory.mode");
  $("memory").replaceChildren(...choices.map((mode) => new Option(mode)));
});
showControls();
