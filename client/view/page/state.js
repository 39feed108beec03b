// What the page knows. Modules tell each other of changes through `update` and `watch`.

export const state = {
  tables: null, // colours and status names, from gvctl
  status: null, // null while the daemon is out of reach
  problem: null, // why it is
  previewProblem: null, // why no pictures come from a daemon that answers
  described: null,
  settings: null,
  image: null,
  secondImage: null, // camera 1's, whole
  field: null,
  gauges: null,
  channels: null,
  probes: null,
  frame: 0, // of a review, as are its readings
  readings: null,
  quantity: null, // tells of a new choice in the menu
  dragged: null, // {key, value}: a setting as it would be if the shape were let go now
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

export const shownSetting = (key) => (state.dragged?.key === key ? state.dragged.value : setting(key));

export const hasStage = (stage) => setting("pipeline")?.includes(stage) ?? false;

// The last gauges, channels or probes, unless the daemon has run on under other settings without a newer one.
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
