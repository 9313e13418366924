// The chart of live bytes, footprint, resident size, cycles and spills over time.
import {byId, element, swatch} from "./dom.js";
import {sizeText, timeText} from "./format.js";
import {firstWhere, levelsWithin, residentSamples} from "./history.js";
import {makeNavigable} from "./navigation.js";
import {colour, paintChoices, paintContents, plotOf} from "./plot.js";
import {change, state, watch} from "./state.js";

const LABELS = {resident: "RSS", cycles: "requests"};

function presentSeries({timeline, totals}) {
  return Object.entries({
    live: true,
    footprint: totals.peak_footprint_bytes !== 0,
    resident: residentSamples(timeline).length !== 0,
    cycles: timeline.cycles.length !== 0,
    spills: totals.spills !== 0 && !totals.observed && !totals.guarded,
  }).filter(([, present]) => present).map(([name]) => name);
}

function shownSeries() {
  return presentSeries(state.view).filter(name => !state.hiddenSeries.includes(name));
}

function timelinePlot() {
  const {timeline, totals} = state.view;
  const highs = {
    live: totals.peak_live_bytes,
    footprint: totals.peak_footprint_bytes,
    resident: Math.max(0, ...residentSamples(timeline).map(sample => sample.bytes)),
  };
  const high = Math.max(1024, ...shownSeries().map(name => highs[name] || 0));
  return plotOf(byId("timeline"), [0, 1.04 * high]);
}

function outline(plot, columns, key) {
  const path = new Path2D();
  columns.forEach((column, index) => {
    path.lineTo(plot.left + index, plot.y(column[key]));
    path.lineTo(plot.left + index + 1, plot.y(column[key]));
  });
  return path;
}

function fillBelow(plot, context, path, alpha) {
  path.lineTo(plot.left + plot.width, plot.bottom);
  path.lineTo(plot.left, plot.bottom);
  context.globalAlpha = alpha;
  context.fill(path);
}

// In the order of drawing.
const PAINTERS = {
  cycles(plot, context) {
    for (const cycle of state.view.timeline.cycles) {
      if (cycle.end < plot.from || cycle.start > plot.to) continue;
      const x = Math.max(plot.x(cycle.start), plot.left);
      const width = Math.min(plot.x(cycle.end), plot.left + plot.width) - x;
      context.globalAlpha = cycle.number % 2 ? 0.4 : 0.22;
      context.fillRect(x, 0, Math.max(width - 1, 0.5), 13);
      context.globalAlpha = 1;
      if (width < 8 + 7 * String(cycle.number).length) continue;
      context.fillStyle = colour("text");
      context.fillText(cycle.number, x + width / 2, 10.5);
      context.fillStyle = context.strokeStyle;
    }
  },
  live(plot, context, columns) {
    fillBelow(plot, context, outline(plot, columns, "high"), 0.4);
    fillBelow(plot, context, outline(plot, columns, "low"), 0.3);
    context.globalAlpha = 1;
    context.lineWidth = 0.75;
    context.stroke(outline(plot, columns, "high"));
  },
  footprint(plot, context, columns) {
    context.stroke(outline(plot, columns, "footprint"));
  },
  resident(plot, context) {
    context.beginPath();
    for (const {time, bytes} of residentSamples(state.view.timeline)) {
      context.lineTo(plot.x(time), plot.y(bytes));
    }
    context.stroke();
  },
  spills(plot, context, columns) {
    columns.forEach((column, index) => {
      if (column.spilled !== 0) context.fillRect(plot.left + index, plot.bottom - 7, 2, 7);
    });
  },
};

function drawTimeline() {
  if (!state.view.timeline) return;
  const plot = timelinePlot();
  const columns = Array.from({length: plot.width}, (_, index) => levelsWithin(state.view.timeline,
    plot.timeAt(plot.left + index), plot.timeAt(plot.left + index + 1)));
  const shown = shownSeries();
  paintContents(plot, context => {
    for (const name of Object.keys(PAINTERS).filter(key => shown.includes(key))) {
      context.fillStyle = context.strokeStyle = colour(name);
      context.globalAlpha = 1;
      context.lineWidth = 1.5;
      context.lineJoin = "round";
      PAINTERS[name](plot, context, columns);
    }
  });
}

function timelineTip(plot, x) {
  const {timeline} = state.view;
  const time = plot.timeAt(x);
  const levels = levelsWithin(timeline, plot.timeAt(x - 1), plot.timeAt(x + 1));
  const samples = residentSamples(timeline);
  const sample = samples[firstWhere(samples, next => next.time > time) - 1];
  const cycle = timeline.cycles.find(({start, end}) => start <= time && time < end);
  const texts = {
    live: `${sizeText(levels.high)} live`,
    footprint: `${sizeText(levels.footprint)} footprint`,
    resident: sample && `${sizeText(sample.bytes)} of RSS`,
    cycles: cycle && `request ${cycle.number} ${cycle.label}`,
    spills: levels.spilled !== 0 && `${sizeText(levels.spilled)} spilled`,
  };
  return [timeText(time, plot.pixel),
    ...shownSeries().map(name => texts[name] && [swatch(name), texts[name]])];
}

function toggleSeries(name, button) {
  const others = state.hiddenSeries.filter(hidden => hidden !== name);
  const shows = others.length !== state.hiddenSeries.length;
  button.setAttribute("aria-pressed", shows);
  change({hiddenSeries: shows ? others : [...others, name]});
}

export function setUpTimeline() {
  makeNavigable(byId("timeline"), {plot: timelinePlot, tip: timelineTip});
  watch(["view"], () => {
    byId("time").hidden = !state.view.timeline;
    if (!state.view.timeline) return;
    byId("legend").replaceChildren(...presentSeries(state.view).map(name => element("button", {
      type: "button",
      "aria-pressed": !state.hiddenSeries.includes(name),
      onclick: event => toggleSeries(name, event.currentTarget),
    }, swatch(name), LABELS[name] || name)));
  });
  const contents = ["view", "theme", "width", "range", "hiddenSeries"];
  watch(contents, drawTimeline);
  watch([...contents, "moment", "drag"], () => state.view.timeline && paintChoices(timelinePlot()));
}
