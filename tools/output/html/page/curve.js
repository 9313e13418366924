// The curve of limit against spills, with its knee.
import {byId, hideTip, showTip} from "./dom.js";
import {counted, shareText, sizeText} from "./format.js";
import {about, curve} from "./model.js";
import {clearedContext, colour, MARGIN, ticks} from "./plot.js";
import {watch} from "./state.js";
import {processText} from "./summary.js";

function curveScales(canvas) {
  const width = Math.max(1, canvas.clientWidth - MARGIN.left - 4 * MARGIN.right);
  const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  const most = curve.points.at(-1).limit;
  return {
    canvas, width, most,
    x: limit => MARGIN.left + limit / most * width,
    y: bytes => MARGIN.top + (1 - bytes / curve.requested) * height,
  };
}

function drawCurveAxes({width, most, x, y}, context) {
  context.textAlign = "right";
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    const at = y(share * curve.requested);
    context.fillStyle = colour("grid");
    context.fillRect(MARGIN.left, Math.round(at), width, 1);
    context.fillStyle = colour("muted");
    context.fillText(shareText(share, 1), MARGIN.left - 8, at + 4);
  }
  context.textAlign = "center";
  for (const tick of ticks(0, most, 2 ** Math.ceil(Math.log2(most / width * 80)))) {
    context.fillText(sizeText(tick, value => Number(value.toFixed(2))), x(tick), y(0) + 16);
  }
}

function drawCurve() {
  const scales = curveScales(byId("curve"));
  const {x, y} = scales;
  const context = clearedContext(scales.canvas, scales);
  drawCurveAxes(scales, context);
  context.strokeStyle = colour("spills");
  context.lineWidth = 2;
  context.beginPath();
  for (const {limit, bytes} of curve.points) context.lineTo(x(limit), y(bytes));
  context.stroke();
  context.fillStyle = colour("text");
  context.beginPath();
  context.arc(x(curve.knee.limit), y(curve.knee.bytes), 4, 0, 2 * Math.PI);
  context.fill();
  context.fillText("knee", x(curve.knee.limit), y(curve.knee.bytes) - 10);
}

function pointText({limit, spills, bytes}) {
  return `--limit ${sizeText(limit)}: ${counted(spills, "spill")}, ` +
    `${shareText(bytes, curve.requested)} of the bytes`;
}

export function setUpCurve() {
  byId("limits").hidden = !curve;
  if (!curve) return;
  byId("curve-covers").textContent = processText(about.largestPid);
  byId("curve-status").textContent = `The knee is at ${pointText(curve.knee)}. ` +
    `By replay of ${curve.isPartial ? "the start of " : ""}the largest process, without a plan.`;
  const canvas = byId("curve");
  canvas.onpointermove = event => {
    const away = point => Math.abs(curveScales(canvas).x(point.limit) - event.offsetX);
    showTip(event, [pointText(curve.points.reduce((a, b) => away(b) < away(a) ? b : a))]);
  };
  canvas.onpointerleave = hideTip;
  watch(["theme", "width"], drawCurve);
  drawCurve();
}
