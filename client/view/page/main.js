// Each module wires itself to the page and to the shared state.
import { refresh, repeat } from "./api.js";
import "./charts.js";
import "./controls.js";
import "./form.js";
import "./health.js";
import "./preview.js";
import "./quality.js";
import "./scene.js";
import "./specimen.js";
import "./tools.js";

repeat(refresh, 500);
