// The buttons that save a figure, a movie, a report, an export or the settings, and the list of what they saved.
import { call, command } from "./api.js";
import { $, attempt, download, element, setText, toast } from "./dom.js";
import { saveSettings } from "./form.js";
import { pictureSettings } from "./overlay.js";
import { setting, state, watch } from "./state.js";

const make = (what, settings = {}) =>
  attempt(() => command("make", { what, frame: state.frame, settings: { ...pictureSettings(), ...settings } }));

const boxes = [...$("formats").querySelectorAll("input")];

function chooseFormats() {
  for (const box of boxes) box.checked = setting("export.formats").includes(box.value);
  $("formats").showModal();
}

const BUTTONS = {
  "save-figure": () => make("figure"),
  "save-movie": () => make("movie"),
  "save-report": () => make("report"),
  "save-export": chooseFormats,
};

for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
$("save-settings").onclick = () => attempt(saveSettings);
$("formats").onchange = () => ($("export-now").disabled = !boxes.some((box) => box.checked));
$("export-now").onclick = () =>
  make("export", { "export.formats": boxes.filter((box) => box.checked).map((box) => box.value) });

function savedItem(path, index) {
  const name = path.split("/").at(-1);
  const get = () => attempt(async () => download(name, await call("download", { index })));
  const action = name.endsWith("-export")
    ? element("i", { className: "quiet" }, "folder")
    : element("button", { className: "small", onclick: get, ariaLabel: `Download ${name}` }, "Download");
  return element("li", {}, element("span", { title: path }, name), action);
}

let listed = null;

watch(["status"], () => {
  const review = state.status?.review;
  for (const id of Object.keys(BUTTONS)) $(id).disabled = !review || review.stale || Boolean(review.job);
  if (!review || review.saved.length === listed) return;
  if (listed !== null) toast(`Saved ${review.saved[listed].split("/").at(-1)} in ${review.out}`);
  listed = review.saved.length;
  $("saved").replaceChildren(...review.saved.map(savedItem));
  $("saved").parentElement.hidden = listed === 0;
  setText($("saved-in"), `In ${review.out}`);
});
