// A displacement field, as a map between the reference and the present image that holds everywhere: a fitted
// affine motion, plus what the nearest measured point adds to it. So lost points and drawn shapes have a place.
import { hasStage, setting, state } from "./state.js";

export const OK = 0;

// Points outside the region or on blank ground were never there to be lost.
export const isLost = (status) => !["ok", "masked", "no_texture"].includes(state.tables.statuses[status]);

export class Field {
  constructor(message) {
    const { grid, data, run, seq, generation } = message;
    Object.assign(this, grid, { data, run, seq, generation });
    [this.rows, this.columns] = message.arrays[0].shape;
    // With axes of the user's own, u and v are not the motion in the image.
    [this.u, this.v] = [data.image_u ?? data.u, data.image_v ?? data.v];
    this.measured = [];
    if (!message.undeformed && setting("correlation.description") !== "eulerian")
      this.data.status.forEach((status, i) => {
        if (status === OK) this.measured.push(i);
      });
    this.motion = [this.u, this.v].map((values) => this.fitPlane(values));
    this.nearest = this.findNearest();
  }

  referenceOf(index) {
    return [
      this.x0 + (index % this.columns) * this.step,
      this.y0 + Math.floor(index / this.columns) * this.step,
    ];
  }

  // The least-squares [offset, slope in x, slope in y]; level where the points leave it undetermined.
  fitPlane(values) {
    let [n, sx, sy, sv, sxx, sxy, syy, sxv, syv] = new Float64Array(9);
    for (const i of this.measured) {
      const x = this.x0 + (i % this.columns) * this.step;
      const y = this.y0 + Math.floor(i / this.columns) * this.step;
      n += 1;
      sx += x;
      sy += y;
      sv += values[i];
      sxx += x * x;
      sxy += x * y;
      syy += y * y;
      sxv += x * values[i];
      syv += y * values[i];
    }
    if (!n) return [0, 0, 0];
    const [xx, xy, yy] = [sxx - (sx * sx) / n + 1, sxy - (sx * sy) / n, syy - (sy * sy) / n + 1];
    const [xv, yv] = [sxv - (sx * sv) / n, syv - (sy * sv) / n];
    const [a, b] = [xv * yy - yv * xy, yv * xx - xv * xy].map((value) => value / (xx * yy - xy * xy));
    return [(sv - a * sx - b * sy) / n, a, b];
  }

  // For each point, a measured one that is fewest steps away, or -1.
  findNearest() {
    const nearest = new Int32Array(this.rows * this.columns).fill(-1);
    const queue = this.measured.slice();
    for (const i of queue) nearest[i] = i;
    const reach = (next, from) => {
      if (nearest[next] !== -1) return;
      nearest[next] = nearest[from];
      queue.push(next);
    };
    for (const i of queue) {
      if (i % this.columns > 0) reach(i - 1, i);
      if (i % this.columns < this.columns - 1) reach(i + 1, i);
      if (i >= this.columns) reach(i - this.columns, i);
      if (i + this.columns < nearest.length) reach(i + this.columns, i);
    }
    return nearest;
  }

  // The grid point nearest to a place in the reference.
  indexAt([x, y]) {
    const along = (offset, points) => Math.max(0, Math.min(points - 1, Math.round(offset / this.step)));
    return along(y - this.y0, this.rows) * this.columns + along(x - this.x0, this.columns);
  }

  forward([x, y]) {
    const known = this.nearest[this.indexAt([x, y])];
    if (known < 0) return [x, y];
    const [kx, ky] = this.referenceOf(known);
    const [[, ux, uy], [, vx, vy]] = this.motion;
    return [
      x + this.u[known] + ux * (x - kx) + uy * (y - ky),
      y + this.v[known] + vx * (x - kx) + vy * (y - ky),
    ];
  }

  backward(seen) {
    const [[, ux, uy], [, vx, vy]] = this.motion;
    const determinant = (1 + ux) * (1 + vy) - uy * vx;
    let [x, y] = seen;
    for (let round = 0; round < 6; round++) {
      const [dx, dy] = this.forward([x, y]).map((value, axis) => seen[axis] - value);
      x += ((1 + vy) * dx - uy * dy) / determinant;
      y += ((1 + ux) * dy - vx * dx) / determinant;
    }
    return [x, y];
  }
}

// The field, unless it is left over from another run, or from before a still that was taken with other settings.
export function currentField() {
  const { field, image, status } = state;
  if (!field || !image || (!hasStage("correlation") && !state.tables.review) || field.run !== image.run) return null;
  return status?.state === "stopped" && field.generation < image.generation ? null : field;
}

export const toPresent = (point) => currentField()?.forward(point) ?? point;
export const toReference = (point) => currentField()?.backward(point) ?? point;
