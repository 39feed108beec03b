// The daemon's state, rate, latency and drops, and banners for whatever the user must not miss.
import { problemBanner, showBanners } from "./banners.js";
import { $, count, fixed, rounded, setText } from "./dom.js";
import { state, watch } from "./state.js";

// Each is [class, headline, detail].
function banners({ status, problem }) {
  if (problem) return [problemBanner(problem, "The daemon is gone.")];
  const source = status.source.type;
  return [
    status.state === "waiting" && [
      "error",
      source === "camera" ? "The camera is gone." : "Waiting for frames.",
      status.message,
    ],
    status.state === "fault" && ["error", "The daemon has stopped on a fault.", status.message],
    status.record?.state === "failed" && ["error", "The recording has failed.", status.record.error],
    status.record?.state === "recording" &&
      status.record.lost > 0 && ["error", "The recording has gaps.", "The disk is full or too slow."],
    status.field?.advice && ["error", "Under half is measured.", status.field.advice],
    state.previewProblem && ["error", "No pictures arrive.", state.previewProblem],
    source === "simulator" && [
      "",
      "Simulated specimen.",
      "These images are computed, not taken by a camera.",
    ],
    source === "files" && ["", "Replay.", "These images come from files, not from a camera."],
  ].filter(Boolean);
}

function showFigures() {
  const { status } = state;
  const name = status?.state ?? "offline";
  setText($("state"), name);
  $("state").className = `pill ${name}`;
  document.body.classList.toggle("stale", !["running", "stopped"].includes(name));
  document.title = [status?.instance, "gpuvision"].filter(Boolean).join(" · ");

  const lanes = Object.entries(status?.latency_ms ?? {}).filter(([, { p99 }]) => p99 > 0);
  const slowest = Math.max(...lanes.map(([, { p99 }]) => p99));
  setText($("rate"), status ? `${fixed(status.fps, 1)} fps` : "–");
  setText($("latency"), lanes.length ? `${rounded(slowest, 3)} ms` : "–");
  $("latency").title = lanes.map(([lane, { p99 }]) => `${lane}: ${rounded(p99, 3)} ms`).join("\n");
  setText($("dropped"), status ? count(status.frames.dropped) : "–");
  $("dropped").className = status?.frames.dropped ? "warning" : "";
  $("dropped").title = Object.entries(status?.frames.dropped_by ?? {})
    .map((cause) => cause.join(": "))
    .join("\n");
  const field = status?.field;
  setText($("points"), field?.points ? `${count(field.ok)} of ${count(field.points)}` : "–");
  setText($("backend"), status ? `${status.backend}, ${status.device}` : "–");
}

watch(["status", "previewProblem"], () => showBanners(state.status || state.problem ? banners(state) : []));
watch(["status"], showFigures);
