// The settings form, built from the daemon's own description of its settings.
import { change, request } from "./api.js";
import { $, attempt, element, sentence, showText, toast } from "./dom.js";
import { makeEditor } from "./editors.js";
import { setting, state, watch } from "./state.js";

// These are drawn on the image, and listed beside it.
const DRAWN = ["gauges", "correlation.polygons", "correlation.holes"];

const fields = new Map();

const isEdited = ({ box }) => box.classList.contains("changed");

function showButtons() {
  $("apply").disabled = $("revert").disabled = ![...fields.values()].some(isEdited);
}

function makeField(row) {
  const editor = makeEditor(row);
  const fixed = row.change?.includes("restart");
  const name = row.key.slice(row.key.indexOf(".") + 1).replaceAll(/[._]/g, " ");
  const label = element(
    "label",
    { htmlFor: `setting-${row.key}`, title: row.key },
    sentence(name),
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
  for (const row of rows) {
    const name = row.key.includes(".") ? row.key.split(".")[0] : "general";
    if (!groups.has(name)) groups.set(name, element("details", {}, element("summary", {}, name)));
    groups.get(name).append(makeField(row));
  }
  $("form").replaceChildren(...groups.values());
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

async function save() {
  if ([...fields.values()].some(isEdited)) throw new Error("Apply or revert your changes first.");
  const { settings } = await request("get");
  const href = URL.createObjectURL(
    new Blob([`${JSON.stringify(settings, null, 2)}\n`], { type: "application/json" }),
  );
  element("a", { href, download: "gpuvision.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function search() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { row, box } of fields.values())
    box.hidden = !words.every((word) => `${row.key} ${row.help}`.toLowerCase().includes(word));
  for (const group of $("form").children) {
    group.hidden = !group.querySelector(".setting:not([hidden])");
    group.open = words.length > 0;
  }
}

watch(["described"], build);
watch(["settings"], showValues);
$("settings").onsubmit = apply;
$("revert").onclick = revert;
$("save").onclick = () => attempt(save);
$("search").oninput = search;
