// Reads the images and fields that gvctl sends.
import { pack } from "./colours.js";

const TYPES = { "|u1": Uint8Array, "<u4": Uint32Array, "<f4": Float32Array, "<f8": Float64Array };
const SATURATED = 255;
const GREYS = Uint32Array.from({ length: 256 }, (_, grey) => pack(grey, grey, grey));
const MARKS = Uint32Array.from({ length: 256 }, (_, grey) => (grey === SATURATED ? pack(255, 40, 40) : 0));

const [canvas, marks] = [0, 1].map(() => document.createElement("canvas"));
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
export function* messages(buffer) {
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

function makeRoom(message) {
  const [height, width] = message.arrays[0].shape;
  if (pixels.width !== width || pixels.height !== height) pixels = new ImageData(width, height);
}

function fill(target, levels, colours) {
  const { width, height } = pixels;
  if (target.width !== width || target.height !== height) Object.assign(target, { width, height });
  const into = new Uint32Array(pixels.data.buffer);
  for (let i = 0; i < levels.length; i++) into[i] = colours[levels[i]];
  target.getContext("2d").putImageData(pixels, 0, 0);
  return target;
}

// A further image, in a canvas of the caller's.
export function paintInto(target, message) {
  makeRoom(message);
  return fill(target, message.data.image, GREYS);
}

// Adds the image as `canvas` and, if any of it is saturated, those places alone as `marks`.
export function paint(message) {
  const { image } = message.data;
  makeRoom(message);
  return {
    ...message,
    canvas: fill(canvas, image, GREYS),
    marks: image.includes(SATURATED) ? fill(marks, image, MARKS) : null,
  };
}
