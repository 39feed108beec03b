// An editor for each type of setting: {input, read(), write(value)}. `read` throws if the text makes no value.
import { element, parseNumber, removeButton } from "./dom.js";

// The lists whose entries are objects with these members.
const TABLES = {
  "load.channels": { name: String, unit: String, delay: parseNumber },
  "camera.features": { name: String, value: String },
};

function textEditor(row, parse, format, tag = "input") {
  const input = element(tag, { spellcheck: false, placeholder: row.nullable ? "not set" : "" });
  return {
    input,
    read: () => (row.nullable && input.value.trim() === "" ? null : parse(input.value.trim())),
    write: (value) => (input.value = value === null ? "" : format(value)),
  };
}

function boolEditor() {
  const input = element("input", { type: "checkbox" });
  return { input, read: () => input.checked, write: (value) => (input.checked = value) };
}

function choiceEditor(row) {
  const input = element("select", {}, ...row.choices.map((choice) => new Option(choice)));
  if (row.nullable) input.prepend(new Option("not set", ""));
  return { input, read: () => input.value || null, write: (value) => (input.value = value ?? "") };
}

function choicesEditor(row) {
  const boxes = row.choices.map((value) => element("input", { type: "checkbox", value }));
  return {
    input: element(
      "fieldset",
      { className: "wide" },
      ...boxes.map((box) => element("label", {}, box, box.value)),
    ),
    read: () => boxes.filter((box) => box.checked).map((box) => box.value),
    write: (values) => {
      for (const box of boxes) box.checked = values.includes(box.value);
    },
  };
}

// "1, 2" is a list of numbers, "1, 0; 0, 1" a list of such lists, and text in brackets is JSON.
function parseList(text) {
  if (text.startsWith("[")) return JSON.parse(text);
  const rows = text.split(";").map((line) =>
    line
      .split(/[,\s]+/)
      .filter(Boolean)
      .map(parseNumber),
  );
  return rows.length > 1 ? rows : rows[0];
}

function formatList(list) {
  const isNumbers = (items) => Array.isArray(items) && items.every(Number.isFinite);
  if (isNumbers(list)) return list.join(", ");
  return list.length > 1 && list.every(isNumbers) ? list.map(formatList).join("; ") : JSON.stringify(list);
}

function tableEditor(columns) {
  const lines = element("section");
  const changed = () => lines.dispatchEvent(new Event("input", { bubbles: true }));
  const addLine = (entry) => {
    const cells = Object.keys(columns).map((key) =>
      element("input", { placeholder: key, ariaLabel: key, value: entry[key] ?? "" }),
    );
    const line = element(
      "div",
      {},
      ...cells,
      removeButton("this entry", () => {
        line.remove();
        changed();
      }),
    );
    lines.append(line);
  };
  const readLine = (line) =>
    Object.entries(columns).flatMap(([key, parse], i) => {
      const text = line.children[i].value.trim();
      return text === "" ? [] : [[key, parse(text)]];
    });
  const add = element("button", { type: "button", className: "small", onclick: () => addLine({}) }, "Add");
  return {
    input: element("fieldset", { className: "wide" }, lines, add),
    read: () =>
      [...lines.children]
        .map(readLine)
        .filter((members) => members.length)
        .map(Object.fromEntries),
    write(entries) {
      lines.replaceChildren();
      entries.forEach(addLine);
    },
  };
}

const numberEditor = (row) =>
  textEditor(row, (text) => (row.auto && text === "auto" ? text : parseNumber(text)), String);

const EDITORS = {
  bool: boolEditor,
  int: numberEditor,
  number: numberEditor,
  string: (row) => textEditor(row, String, String),
  choice: choiceEditor,
  choices: choicesEditor,
  strings: (row) =>
    textEditor(
      row,
      (text) => text.split("\n").filter(Boolean),
      (list) => list.join("\n"),
      "textarea",
    ),
  list: (row) => (TABLES[row.key] ? tableEditor(TABLES[row.key]) : textEditor(row, parseList, formatList)),
};

// As on the command line, what is no JSON is a bare word.
function parseAny(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const formatAny = (value) => (parseAny(String(value)) === value ? String(value) : JSON.stringify(value));

export const makeEditor = (row) => EDITORS[row.type]?.(row) ?? textEditor(row, parseAny, formatAny);
