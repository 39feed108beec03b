// The modules that follow and drive a daemon.
import "./charts.js";
import "./controls.js";
import "./health.js";
import "./preview.js";
