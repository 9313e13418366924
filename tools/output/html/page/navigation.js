// Zooming, panning and choosing a moment, by pointer and by keyboard.
import {byId, hideTip, showTip} from "./dom.js";
import {highestWithin, momentAt, peakMoment} from "./history.js";
import {change, state} from "./state.js";

const SHORTEST_RANGE = 1000;
const DRAG_PIXELS = 6;
const STEPS_PER_RANGE = 100;

function fitted(from, length) {
  const {first, last} = state.view.timeline;
  const span = Math.min(Math.max(length, SHORTEST_RANGE), last - first);
  const start = Math.max(first, Math.min(from, last - span));
  return [start, start + span];
}

export function showRange(from, to) {
  change({range: fitted(from, to - from)});
}

function zoom(factor, around = state.moment.time) {
  const [from, to] = state.range;
  const fixed = around >= from && around <= to ? around : (from + to) / 2;
  change({range: fitted(fixed - (fixed - from) * factor, (to - from) * factor)});
}

function showAll() {
  change({range: fitted(0, Infinity), addresses: null});
}

export function chooseMoment(moment, measure = "moment") {
  const [from, to] = state.range;
  const inSight = moment.time >= from && moment.time <= to;
  const range = inSight ? state.range : fitted(moment.time - (to - from) / 2, to - from);
  change({moment, measure, range, buffer: null});
}

function choosePeak() {
  chooseMoment(peakMoment(state.view.timeline), "bytes_at_peak");
}

function move(direction, pans) {
  const [from, to] = state.range;
  const {timeline} = state.view;
  if (pans) {
    change({range: fitted(from + direction * (to - from) / 4, to - from)});
    return;
  }
  const time = state.moment.time + direction * (to - from) / STEPS_PER_RANGE;
  chooseMoment(momentAt(timeline, Math.max(timeline.first, Math.min(time, timeline.last)), direction));
}

const TIME_KEYS = {
  ArrowLeft: event => move(-1, event.shiftKey),
  ArrowRight: event => move(1, event.shiftKey),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  0: showAll,
  Escape: showAll,
  p: choosePeak,
  P: choosePeak,
};

function ascending(a, b) {
  return a < b ? [a, b] : [b, a];
}

function finishDrag(plot, x) {
  const {drag, view} = state;
  if (!drag) {
    const time = highestWithin(view.timeline, plot.timeAt(x - 1), plot.timeAt(x + 1));
    chooseMoment(momentAt(view.timeline, time));
    return;
  }
  const [from, to] = drag.xs.map(plot.timeAt);
  const [high, low] = (drag.ys || [0, 0]).map(plot.bytesAt);
  change({drag: null, range: fitted(from, to - from),
    addresses: high - low > 4096 ? [low, high] : state.addresses});
}

// `chart` has plot(), which gives the scales, tip(plot, x, y), and optionally its own keys and
// `zoomsBytes`.
export function makeNavigable(canvas, chart) {
  let press = null;
  canvas.onpointerdown = event => {
    if (event.button !== 0) return;
    press = {x: event.offsetX, y: event.offsetY};
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    const {offsetX: x, offsetY: y} = event;
    const lines = !press && chart.tip(chart.plot(), x, y);
    if (lines) showTip(event, lines);
    else hideTip();
    if (press && (state.drag || Math.abs(x - press.x) > DRAG_PIXELS)) {
      const tall = chart.zoomsBytes && Math.abs(y - press.y) > 4 * DRAG_PIXELS;
      change({drag: {canvas, xs: ascending(press.x, x), ys: tall && ascending(press.y, y)}});
    }
  };
  canvas.onpointerup = event => {
    if (press) finishDrag(chart.plot(), event.offsetX);
    press = null;
  };
  canvas.onpointercancel = () => {
    press = null;
    change({drag: null});
  };
  canvas.onpointerleave = hideTip;
  canvas.ondblclick = showAll;

  // The plain wheel stays with the page. A pinch arrives as the wheel with Control.
  canvas.addEventListener("wheel", event => {
    const plot = chart.plot();
    const shift = event.deltaX * plot.pixel;
    if (event.ctrlKey) zoom(1.005 ** event.deltaY, plot.timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) showRange(plot.from + shift, plot.to + shift);
    else return;
    event.preventDefault();
  }, {passive: false});

  canvas.onkeydown = event => {
    const action = {...TIME_KEYS, ...chart.keys}[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  };
}

export function setUpZoomButtons() {
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-peak").onclick = choosePeak;
  byId("zoom-all").onclick = showAll;
}
