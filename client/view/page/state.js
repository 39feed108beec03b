// What the page knows. Modules tell each other of changes through `update` and `watch`.

export const state = {
  tables: null, // colours and status names, from gvctl
  status: null, // null while the daemon is out of reach
  problem: null, // why it is
  previewProblem: null, // why no pictures come from a daemon that answers
  described: null,
  settings: null,
  image: null,
  field: null,
  gauges: null,
  channels: null,
  layer: "image",
  tool: "pan",
  draft: [], // the points of the shape being drawn, in image pixels
  pointer: null, // in the canvas's pixels
  view: null,
};

const changes = new EventTarget();

export function update(values) {
  Object.assign(state, values);
  for (const key of Object.keys(values)) changes.dispatchEvent(new Event(key));
}

export function watch(keys, listener) {
  for (const key of keys) changes.addEventListener(key, () => listener());
}

export const setting = (key) => key.split(".").reduce((value, name) => value?.[name], state.settings);

export const hasStage = (stage) => setting("pipeline")?.includes(stage) ?? false;

// The last gauges or channels, unless the daemon has run on under other settings without a newer one.
export function reading(topic) {
  const outdated = state.status?.state === "running" && state[topic]?.generation < state.status.generation;
  return outdated ? null : state[topic];
}

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// The unit that lengths are shown in, and its size for one pixel.
export function lengthUnit() {
  const scale = setting("scale");
  if (!scale?.from || !scale.to || !scale.distance) return { unit: "px", factor: 1 };
  return { unit: "mm", factor: scale.distance / distance(scale.from, scale.to) };
}
