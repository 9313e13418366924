// The map of the workspace: each buffer is a rectangle of its addresses and its lifetime.
import {byId, element, swatch} from "./dom.js";
import {counted, distinctNames, durationText, lastName, pathEndings, sizeText, timeText} from "./format.js";
import {binIndex, buffersAt, peakMoment} from "./history.js";
import {colouredSites, ROUTES, SPILL} from "./model.js";
import {makeNavigable} from "./navigation.js";
import {colour, paintChoices, paintContents, plotOf} from "./plot.js";
import {change, state, watch} from "./state.js";

function extentOf(timeline) {
  if (timeline.extent === undefined) {
    const ends = timeline.buffers.map(buffer => buffer.route !== SPILL && buffer.offset + buffer.size);
    const bands = timeline.bands.map(digits => 4 * digits.length * timeline.bandBytes);
    timeline.extent = [...ends, ...bands].reduce((most, end) => Math.max(most, end), 0);
  }
  return timeline.extent;
}

function mapPlot() {
  return plotOf(byId("map"), state.addresses || [0, extentOf(state.view.timeline)]);
}

function boxOf(plot, buffer) {
  const left = Math.max(plot.x(buffer.start), 0);
  const right = Math.min(plot.x(buffer.end), plot.left + plot.width + 2);
  const top = Math.max(plot.y(buffer.offset + buffer.size), plot.top);
  const bottom = Math.min(plot.y(buffer.offset), plot.bottom);
  const inset = length => length > 4 ? length - 1 : Math.max(length, 0.6);
  return [left, top, inset(right - left), inset(bottom - top)];
}

function buffersInSight(plot) {
  return state.view.timeline.buffers.filter(buffer => buffer.route !== SPILL &&
    buffer.end >= plot.from && buffer.start <= plot.to &&
    buffer.offset < plot.high && buffer.offset + buffer.size > plot.low);
}

// Shades the addresses that served a get, since the buffers themselves may have been left out.
function drawBands(plot, context, timeline) {
  const last = binIndex(timeline, Math.min(plot.to, timeline.wholeFrom));
  context.fillStyle = colour("frame");
  for (let index = binIndex(timeline, plot.from); index <= last; index++) {
    const start = timeline.first + index * timeline.binTime;
    const bits = Array.from(timeline.bands[index],
      digit => [1, 2, 4, 8].map(bit => parseInt(digit, 16) & bit ? "1" : "0").join("")).join("");
    for (const run of bits.matchAll(/1+/g)) {
      const [x, y, width, height] = boxOf(plot, {start, end: start + timeline.binTime,
        offset: run.index * timeline.bandBytes, size: run[0].length * timeline.bandBytes});
      context.fillRect(x, y, width + 1, height);
    }
  }
}

function drawMap() {
  const {timeline} = state.view;
  if (!timeline || extentOf(timeline) === 0) return;
  const plot = mapPlot();
  const byColour = new Map(["site-0", ...colouredSites.map(group => group.colour)].map(name => [name, []]));
  for (const buffer of buffersInSight(plot)) byColour.get(buffer.site.namesakes.colour).push(buffer);
  paintContents(plot, context => {
    if (timeline.leftOut !== 0 && plot.from < timeline.wholeFrom) drawBands(plot, context, timeline);
    context.textAlign = "left";
    const ink = colour("text");
    for (const [name, buffers] of byColour) {
      const fill = context.fillStyle = colour(name);
      for (const buffer of buffers) {
        const [x, y, width, height] = boxOf(plot, buffer);
        context.fillRect(x, y, width, height);
        const left = Math.max(x, plot.left) + 4;
        if (height < 14 || width < 40 || context.measureText(buffer.type.name).width > x + width - left - 2) continue;
        context.fillStyle = ink;
        context.fillText(buffer.type.name, left, y + height / 2 + 4);
        context.fillStyle = fill;
      }
    }
  });
}

function drawMapChoices() {
  if (!state.view.timeline) return;
  const plot = mapPlot();
  paintChoices(plot, state.buffer && boxOf(plot, state.buffer));
}

function describeBuffer(buffer) {
  return [
    `${buffer.type.name}, ${sizeText(buffer.size)}`,
    buffer.site.namesakes.label,
    `${ROUTES[buffer.route]} at offset ${sizeText(buffer.offset)}`,
    `${buffer.isCutOff ? "still live after" : "lived"} ${durationText(buffer.end - buffer.start)}`,
  ];
}

function mapTip(plot, x, y) {
  const found = buffersInSight({from: plot.timeAt(x - 1), to: plot.timeAt(x + 1),
    low: plot.bytesAt(y + 1), high: plot.bytesAt(y - 1)});
  return found.length !== 0 && describeBuffer(found[0]);
}

function stepThroughBuffers(direction) {
  const buffers = buffersAt(state.view.timeline, state.moment.time)
    .filter(buffer => buffer.route !== SPILL).sort((a, b) => direction * (a.offset - b.offset));
  change({buffer: buffers[buffers.indexOf(state.buffer) + 1] || state.buffer});
}

function showReadout() {
  const {view, moment, buffer, range} = state;
  if (!view.timeline) return;
  const isPeak = moment.live === peakMoment(view.timeline).live;
  byId("readout").textContent = `At ${timeText(moment.time, (range[1] - range[0]) / 1000)}: ` + (buffer
    ? describeBuffer(buffer).join(" · ")
    : `${sizeText(moment.live)} live${isPeak ? ", the peak" : ""}`);
}

function legendNames({frame, remarks, label}) {
  const brief = frame.isPython ? remarks[remarks.length - 1] || frame.place : lastName(frame.name);
  if (!frame.file) return [brief, label];
  const places = pathEndings(frame.file).map(file => `${file}:${frame.line || "?"}`);
  const fuller = places.map(place => [frame.name, place, ...remarks].join(" "));
  return [brief, brief === frame.place ? brief : `${brief} ${frame.place}`, ...fuller];
}

export function setUpMap() {
  makeNavigable(byId("map"), {
    plot: mapPlot,
    tip: mapTip,
    zoomsBytes: true,
    keys: {ArrowUp: () => stepThroughBuffers(1), ArrowDown: () => stepThroughBuffers(-1)},
  });
  const names = distinctNames(colouredSites.map(legendNames));
  byId("map-legend").append(...colouredSites.map(({label, colour: name}, index) =>
    element("span", {title: label}, swatch(name), names[index])));
  watch(["view"], () => {
    const {timeline} = state.view;
    if (!timeline) return;
    byId("workspace").hidden = extentOf(timeline) === 0;
    byId("thinned").textContent = timeline.leftOut === 0 ? "" :
      `Before ${timeText(timeline.wholeFrom, 1e6)}, ${counted(timeline.leftOut, "brief buffer")} ` +
      "show only as grey, and a moment snaps to the nearest stored one. ";
    if (timeline.cycles.length < state.view.totals.cycles.count) {
      byId("thinned").append(`Only the first ${counted(timeline.cycles.length, "request")} are drawn.`);
    }
  });
  const contents = ["view", "theme", "width", "range", "addresses"];
  watch(contents, drawMap);
  watch([...contents, "moment", "buffer", "drag"], drawMapChoices);
  watch(["view", "moment", "buffer"], showReadout);
}
