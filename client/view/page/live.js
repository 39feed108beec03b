// The modules that follow and drive a daemon.
import "./calibration.js";
import "./charts.js";
import "./controls.js";
import "./health.js";
import "./preview.js";
