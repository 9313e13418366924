// What the timelines and the map share: a canvas with time across and bytes upwards.
import {sizeText, timeText, timeUnit} from "./format.js";
import {state} from "./state.js";

export const MARGIN = {left: 68, right: 8, top: 16, bottom: 20};

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// The scales of a canvas for these bytes, and a range of time.
export function plotOf(canvas, [low, high], [from, to] = state.range) {
  const {left, top} = MARGIN;
  const width = Math.max(1, canvas.clientWidth - left - MARGIN.right);
  const height = canvas.clientHeight - top - MARGIN.bottom;
  return {
    canvas, left, top, width, height, from, to, low, high,
    bottom: top + height,
    pixel: (to - from) / width,
    x: time => left + (time - from) / (to - from) * width,
    y: bytes => top + (high - bytes) / (high - low) * height,
    timeAt: x => from + Math.max(0, Math.min((x - left) / width, 1)) * (to - from),
    bytesAt: y => high - Math.max(0, Math.min((y - top) / height, 1)) * (high - low),
  };
}

export function ticks(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({length: Math.floor(to / step) - first + 1}, (_, index) => (first + index) * step);
}

export function drawAxes(plot, context) {
  const [grid, muted] = [colour("grid"), colour("muted")];
  const bytes = 2 ** Math.ceil(Math.log2((plot.high - plot.low) / 6));
  context.textAlign = "right";
  for (const tick of ticks(plot.low, plot.high, Math.max(bytes, 1))) {
    context.fillStyle = grid;
    context.fillRect(plot.left, Math.round(plot.y(tick)), plot.width, 1);
    context.fillStyle = muted;
    context.fillText(sizeText(tick, value => Number(value.toFixed(2))), plot.left - 8, plot.y(tick) + 4);
  }
  const rough = plot.pixel * 110;
  const [unit] = timeUnit(rough);
  const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  context.textAlign = "center";
  for (const tick of ticks(plot.from, plot.to - 30 * plot.pixel, step)) {
    context.fillText(timeText(tick, step), plot.x(tick), plot.bottom + 16);
    context.fillRect(Math.round(plot.x(tick)), plot.bottom, 1, 4);
  }
}

export function clearedContext(canvas, plot) {
  canvas.width = Math.round(plot.canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(plot.canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(plot.canvas).fontFamily}`;
  return context;
}

function clipTo(plot, context) {
  context.beginPath();
  context.rect(plot.left, 0, plot.width + 1, plot.bottom + 1);
  context.clip();
}

// The contents are slow to draw, so they are kept for as long as only the choices change.
const pictures = new Map();

export function paintContents(plot, draw) {
  const picture = document.createElement("canvas");
  const context = clearedContext(picture, plot);
  drawAxes(plot, context);
  clipTo(plot, context);
  draw(context);
  pictures.set(plot.canvas, picture);
}

// Shows the contents, with the chosen moment, the drag and a box around `outlined` over them.
export function paintChoices(plot, outlined) {
  const {canvas} = plot;
  if (canvas.clientWidth === 0) return;
  const context = clearedContext(canvas, plot);
  context.drawImage(pictures.get(canvas), 0, 0, canvas.clientWidth, canvas.clientHeight);
  clipTo(plot, context);
  context.fillStyle = context.strokeStyle = colour("text");
  context.lineWidth = 2;
  if (outlined) context.strokeRect(...outlined);
  context.globalAlpha = 0.75;
  context.fillRect(Math.round(plot.x(state.moment.time)), plot.top, 1, plot.height);
  const {drag} = state;
  if (drag) {
    const [top, bottom] = drag.canvas === canvas && drag.ys ? drag.ys : [plot.top, plot.bottom];
    context.globalAlpha = 0.15;
    context.fillRect(drag.xs[0], top, drag.xs[1] - drag.xs[0], bottom - top);
  }
}
