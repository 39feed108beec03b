// Pulls reduced images and fields. The next is asked for only when the last has been taken in.
import { call, repeat, sleep } from "./api.js";
import { pack } from "./colours.js";
import { Field } from "./field.js";
import { state, update } from "./state.js";
import { visibleView } from "./viewport.js";

const TYPES = { "|u1": Uint8Array, "<u4": Uint32Array, "<f4": Float32Array, "<f8": Float64Array };
const SATURATED = 255;
const GREYS = Uint32Array.from({ length: 256 }, (_, grey) =>
  grey === SATURATED ? pack(255, 40, 40) : pack(grey, grey, grey),
);

const id = crypto.randomUUID().slice(0, 8);
const canvas = document.createElement("canvas");
let pixels = new ImageData(1, 1);

function* parts(buffer) {
  const lengths = new DataView(buffer);
  for (let offset = 0; offset < buffer.byteLength; ) {
    const length = Number(lengths.getBigUint64(offset, true));
    yield [offset + 8, length];
    offset += 8 + Math.ceil(length / 8) * 8;
  }
}

// Each message is its header, with the arrays' values by name in `data`.
function* messages(buffer) {
  const rest = parts(buffer);
  for (const text of rest) {
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, ...text)));
    header.data = {};
    for (const { name, dtype } of header.arrays) {
      const [offset, length] = rest.next().value;
      header.data[name] = new TYPES[dtype](buffer, offset, length / TYPES[dtype].BYTES_PER_ELEMENT);
    }
    yield header;
  }
}

function paint(message) {
  const [height, width] = message.arrays[0].shape;
  if (pixels.width !== width || pixels.height !== height) pixels = new ImageData(width, height);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const from = message.data.image;
  const into = new Uint32Array(pixels.data.buffer);
  for (let i = 0; i < from.length; i++) into[i] = GREYS[from[i]];
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return { ...message, canvas };
}

async function pull() {
  if (!state.view || !state.status?.image?.width || document.hidden) return sleep(100);
  const buffer = await call("preview", { id, view: [...visibleView(), state.layer].join() }).catch(
    (error) => {
      update({ previewProblem: error.message });
      throw error;
    },
  );
  if (state.previewProblem && buffer.byteLength) update({ previewProblem: null });
  for (const message of messages(buffer))
    update(message.part === "field" ? { field: new Field(message) } : { image: paint(message) });
}

repeat(pull, 0);
