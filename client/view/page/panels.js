// The charts' panels. One with nothing to show folds away, and gives its room to the others and the picture.
import { drawChart } from "./chart.js";
import { $ } from "./dom.js";

const charts = new Map();

function draw(canvas) {
  const chart = charts.get(canvas);
  if (!chart) return;
  const nearest = drawChart(canvas, chart);
  canvas.classList.toggle("picks", Boolean(chart.pick));
  canvas.onclick = ({ offsetX, offsetY }) => {
    const point = nearest?.([offsetX, offsetY]);
    if (point) chart.pick?.(point);
  };
}

// The chart is as drawChart takes it, or false. A click gives the nearest point to its `pick`, if it has one.
export function showChart(id, chart) {
  charts.set($(id), chart);
  $(id).parentElement.hidden = !chart;
  const shown = $("charts").querySelectorAll("figure:not([hidden])").length;
  $("charts").hidden = shown === 0;
  draw($(id));
}

const resizing = new ResizeObserver((changes) => {
  for (const { target } of changes) draw(target);
});
for (const canvas of $("charts").querySelectorAll("canvas")) resizing.observe(canvas);
