// The side panel's controls for the testing machine's file, and for what turns its force into stress.
import { change, request } from "./api.js";
import { $, attempt, parseNumber, showText } from "./dom.js";
import { setting, state, watch } from "./state.js";

const numberOr = (blank) => (text) => (text.trim() === "" ? blank : parseNumber(text));

// A number counts from 1, and any other text is a heading.
const column = (role) => ({
  key: "load.columns",
  show: (columns) => columns[role],
  read(text) {
    const columns = { ...setting("load.columns"), [role]: /^\s*\d+\s*$/.test(text) ? Number(text) : text.trim() };
    if (columns[role] === "") delete columns[role];
    return columns;
  },
});

// What each control's text changes.
const CONTROLS = {
  "machine-file": { key: "load.file", read: String },
  "time-column": column("time"),
  "force-column": column("force"),
  interval: { key: "source.times", read: numberOr(null) },
  area: { key: "specimen.area", read: numberOr(null) },
  align: { key: "load.align", read: String, also: { "load.offset": 0 } },
  offset: { key: "load.offset", read: numberOr(0) },
};

let files = [];

function listFiles() {
  const paths = [...new Set([...files, setting("load.file")].filter(Boolean))];
  const options = [...$("machine-file").options].slice(1).map((option) => option.value);
  if (String(options) === String(paths) && $("machine-file").length) return;
  $("machine-file").replaceChildren(
    new Option("None", ""),
    ...paths.map((path) => Object.assign(new Option(path.split("/").at(-1), path), { title: path })),
  );
}

function show() {
  if (!state.settings) return;
  listFiles();
  for (const [id, { key, show: shown = (value) => value }] of Object.entries(CONTROLS))
    if (!$(id).dataset.typing) $(id).value = shown(setting(key)) ?? "";
  $("align").parentElement.hidden = !setting("load.file");
  $("offset").parentElement.hidden = !setting("load.file") || setting("load.align") !== "offset";
}

async function findFiles() {
  ({ files } = await request("tables"));
  show();
}

for (const [id, { key, read, also }] of Object.entries(CONTROLS)) {
  $(id).oninput = () => ($(id).dataset.typing = "yes");
  $(id).onchange = async () => {
    await attempt(() => change({ ...also, [key]: read($(id).value) }));
    delete $(id).dataset.typing;
    show();
  };
}

watch(["settings"], show);
watch(["status"], () => {
  $("interval").parentElement.hidden = state.status?.review.recorded ?? true;
  const doubted =
    state.status?.review.load_problem?.includes("load.columns") || Object.keys(setting("load.columns") ?? {}).length;
  for (const id of ["time-column", "force-column"]) $(id).parentElement.hidden = !doubted;
  showText($("aligned"), state.status?.review.aligned);
});
addEventListener("focus", () => attempt(findFiles));
attempt(findFiles);
