// Small tools for the page. Text reaches it only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const row = (label, value) =>
  element("li", {}, element("span", { title: label }, label), element("b", {}, value));

export function removeButton(what, action) {
  const label = `Remove ${what}`;
  return element(
    "button",
    { type: "button", className: "remove", title: label, ariaLabel: label, onclick: action },
    "✕",
  );
}

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Shows the text, or hides the element if there is none.
export function showText(target, text) {
  target.hidden = !text;
  setText(target, text ?? "");
}

export function press(group, key, value) {
  for (const button of group.children) button.ariaPressed = button.dataset[key] === value;
}

export const fixed = (value, digits) =>
  Number.isFinite(value)
    ? value
        .toFixed(digits)
        .replace(/^-(?=[0.]*$)/, "")
        .replace("-", "−")
    : "–";

export const rounded = (value, digits = 4) =>
  Number.isFinite(value) ? String(Number(value.toPrecision(digits))).replace(/^-/, "−") : "–";

export const count = (value) => (value ?? 0).toLocaleString("en");

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// A decimal comma is refused, since 1,234 could be read in two ways.
export function parseNumber(text) {
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text.trim()) || !Number.isFinite(Number(text)))
    throw new Error(`"${text.trim()}" is not a number. Write it as in 12.5, without a unit.`);
  return Number(text);
}

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

let toastTimer;

export function toast(text, isError = false) {
  $("toast").className = isError ? "error" : "";
  showText($("toast"), sentence(text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => showText($("toast"), null), isError ? 8000 : 3000);
}

// Runs what the user asked for, and tells them if it fails.
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message, true);
  }
}

// Asks for one value until `accept` takes it without throwing, or the user cancels.
export function ask({ title, label, initial = "", accept }) {
  const dialog = $("question");
  setText($("question-title"), title);
  setText($("question-label"), label);
  showText($("question-error"), null);
  $("answer").value = initial;
  $("cancel").onclick = () => dialog.close();
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    $("confirm").disabled = true;
    try {
      await accept($("answer").value.trim());
      dialog.close();
    } catch (error) {
      showText($("question-error"), sentence(error.message));
    }
    $("confirm").disabled = false;
  };
  dialog.showModal();
  $("answer").select();
  return new Promise((resolve) => (dialog.onclose = resolve));
}

const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;

// A cleared context that draws in CSS pixels, sharply on any screen.
export function prepare(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = FONT;
  return { context, width, height };
}

// Makes a function that runs `draw` once, before the next repaint, however often it is called.
export function whenPainting(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}
