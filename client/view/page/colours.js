// Colours for canvases: those of the style sheet, and one for each gauge and probe.

const style = getComputedStyle(document.documentElement);
const named = (name) => style.getPropertyValue(`--${name}`).trim();

export const [TEXT, QUIET, LINE, BAD, LOST] = ["text", "quiet", "line", "bad", "lost"].map(named);

const GAUGES = ["#ff9f43", "#5cc8ff", "#f78fb3", "#b9f27c", "#c3a6ff", "#ffffff"];

export const gaugeColour = (index) => GAUGES[index % GAUGES.length];

const PROBES = ["#7ee0c3", "#ffd866", "#ff8a80", "#9db4ff", "#e0a3ff", "#d0d7e2"];

export const probeColour = (index) => PROBES[index % PROBES.length];

// One pixel of an ImageData, seen as a Uint32Array.
export const pack = (red, green, blue) => new Uint32Array(new Uint8Array([red, green, blue, 255]).buffer)[0];
