// The review of a stored test: what it is, the work under way, and whatever went wrong.
import { command } from "./api.js";
import { problemBanner, showBanners } from "./banners.js";
import "./curves.js";
import { $, attempt, count, element, sentence, setText } from "./dom.js";
import "./machine.js";
import "./saving.js";
import { state, watch } from "./state.js";
import "./timeline.js";

const WORK = { analysis: "Analysing", export: "Exporting", movie: "Making the movie", report: "Writing the report" };

function banners({ status, problem, previewProblem }) {
  if (problem?.code === "silent") return [["", "Busy.", "A frame is taking long to read."]];
  if (problem) return [problemBanner(problem, "The review has ended.")];
  const { failure, load_problem: load, stale, job, has_results: some, has_images: images } = status.review;
  return [
    failure && ["error", "That did not succeed.", failure],
    previewProblem && ["error", "This frame cannot be read.", previewProblem],
    load && !job && ["", "No force yet.", load.replace(/^load\.file: /, "")],
    stale && !job && some && ["", "These results are of earlier settings.", "Press Analyse for new ones."],
    !images && ["", "Results only.", "This file holds no frames, so fields are drawn on the reference."],
  ].filter(Boolean);
}

function show() {
  const review = state.status?.review;
  if (state.status || state.problem) showBanners(banners(state));
  document.body.classList.toggle("stale", !review);
  document.body.classList.toggle("outdated", Boolean(review?.stale));
  if (!review) return;
  document.title = `${review.title} · gpuvision`;
  setText($("title"), review.title);
  $("job").hidden = !review.job;
  $("analyse").hidden = Boolean(review.job) || !review.stale || !review.has_images;
  setText($("job-name"), WORK[review.job] ?? "");
  if (review.progress === null) $("progress").removeAttribute("value");
  else $("progress").value = review.progress;
  $("warnings").replaceChildren(
    ...review.warnings.map((text) => element("li", { className: "warning" }, sentence(text))),
  );
  $("warnings").parentElement.hidden = review.warnings.length === 0;
}

function showPoints() {
  const { points, points_ok: ok } = state.readings ?? {};
  setText($("points"), points ? `${count(ok)} of ${count(points)}` : "–");
}

$("analyse").onclick = () => attempt(() => command("make", { what: "analysis" }));
$("cancel-job").onclick = () => attempt(() => command("cancel"));
watch(["status", "previewProblem"], show);
watch(["readings"], showPoints);
