// Each module wires itself to the page and to the shared state.
import { call, refresh, repeat } from "./api.js";
import "./form.js";
import "./probes.js";
import "./quality.js";
import "./scene.js";
import "./specimen.js";
import "./stereo.js";
import "./tools.js";

// If gvctl does not answer, the live page says why.
const reviews = (await call("tables").catch(() => null))?.review;
await import(reviews ? "./review.js" : "./live.js");
document.body.dataset.mode = reviews ? "review" : "live";
repeat(refresh, reviews ? 200 : 500);
