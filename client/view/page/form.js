// The settings form, built from the daemon's own description of its settings.
import { change, request } from "./api.js";
import { $, attempt, download, element, press, sentence, showText, toast } from "./dom.js";
import { makeEditor } from "./editors.js";
import { setting, state, watch } from "./state.js";

// These are drawn on the image, and listed beside it.
const DRAWN = ["gauges", "correlation.polygons", "correlation.holes"];

// These come first, open, under these labels.
const USUAL = {
  live: {
    "source.type": "Source",
    "source.camera": "Camera",
    "camera.exposure_us": "Exposure",
    "source.fps": "Frame rate",
    "load.channels": "Load channels",
    "specimen.area": "Cross-section",
  },
  review: { "export.size": "Size of figures", "export.fps": "Fields a second" },
  both: {
    "correlation.subset": "Subset",
    "correlation.step": "Step",
    "strain.window": "Strain window",
    "strain.measure": "Strain measure",
    "axes.y_up": "Y up",
    "axes.remove_rigid": "Remove rigid motion",
    "report.specimen": "Specimen",
  },
};

const fields = new Map();

const isEdited = ({ box }) => box.classList.contains("changed");

function showButtons() {
  $("apply").disabled = $("revert").disabled = ![...fields.values()].some(isEdited);
}

function makeField(row, title) {
  const editor = makeEditor(row);
  const fixed = row.change?.includes("restart");
  const name = row.key.slice(row.key.indexOf(".") + 1).replaceAll(/[._]/g, " ");
  const label = element(
    "label",
    { htmlFor: `setting-${row.key}`, title: row.key },
    title ?? sentence(name),
    row.unit ? ` (${row.unit})` : "",
  );
  const help = row.help.replaceAll("`", "") + (fixed ? " It is set when the daemon starts." : "");
  Object.assign(editor.input, { id: label.htmlFor, disabled: fixed });
  const box = element("div", { className: "setting" }, label, editor.input, element("small", {}, help));
  box.oninput = () => {
    box.classList.add("changed");
    showButtons();
  };
  fields.set(row.key, { row, editor, box });
  return box;
}

function build() {
  const rows = state.described.filter(({ key }) => !DRAWN.includes(key));
  if (rows.length === fields.size && rows.every(({ key }) => fields.has(key))) return;
  fields.clear();
  const groups = new Map();
  const usual = state.tables.review ? { ...USUAL.both, ...USUAL.review } : { ...USUAL.live, ...USUAL.both };
  const first = element("details", { id: "usual", open: true }, element("summary", {}, "For a test"));
  for (const [key, title] of Object.entries(usual))
    first.append(...rows.filter((row) => row.key === key).map((row) => makeField(row, title)));
  for (const row of rows.filter(({ key }) => !usual[key])) {
    const name = row.key.includes(".") ? row.key.split(".")[0] : "general";
    if (!groups.has(name)) groups.set(name, element("details", {}, element("summary", {}, name)));
    groups.get(name).append(makeField(row));
  }
  $("form").replaceChildren(first, ...groups.values());
}

// What the user is still editing is left alone when someone else changes a setting.
function showValues() {
  for (const [key, field] of fields) if (!isEdited(field)) field.editor.write(setting(key));
  showButtons();
}

function revert() {
  for (const { box } of fields.values()) box.classList.remove("changed");
  showText($("form-error"), null);
  showValues();
}

function readEdits() {
  const edits = [...fields].filter(([, field]) => isEdited(field));
  return edits.map(([key, { editor }]) => {
    try {
      return [key, editor.read()];
    } catch (error) {
      throw new Error(`${key}: ${error.message}`);
    }
  });
}

async function apply(event) {
  event.preventDefault();
  try {
    await change(Object.fromEntries(readEdits()));
    revert();
    toast("The settings are in force.");
  } catch (error) {
    showText($("form-error"), error.message);
  }
}

export async function saveSettings() {
  if ([...fields.values()].some(isEdited)) throw new Error("Apply or revert your changes first.");
  const { settings } = await request("get");
  download("gpuvision.json", `${JSON.stringify(settings, null, 2)}\n`);
}

function search() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { row, box } of fields.values())
    box.hidden = !words.every((word) => `${row.key} ${row.help}`.toLowerCase().includes(word));
  for (const group of $("form").children) {
    group.hidden = !group.querySelector(".setting:not([hidden])");
    group.open = words.length > 0 || group.id === "usual";
  }
}

$("tabs").onclick = ({ target }) => {
  press($("tabs"), "tab", target.dataset.tab);
  for (const tab of document.querySelectorAll(".tab")) tab.hidden = tab.id !== target.dataset.tab;
};

watch(["described"], build);
watch(["settings"], showValues);
$("settings").onsubmit = apply;
$("revert").onclick = revert;
$("save").onclick = () => attempt(saveSettings);
$("search").oninput = search;
