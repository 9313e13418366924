// The account over time: the kinds of memory stacked, under the container's limit.
import {account, amountText, ownerTree} from "./account_model.js";
import {byId, element, hideTip, showTip, swatch} from "./dom.js";
import {counted, durationText, shareText, sizeText} from "./format.js";
import {clearedContext, colour, drawAxes, plotOf} from "./plot.js";
import {change, state, watch} from "./state.js";

// A limit that is more times the peak than this would flatten the chart.
const FARTHEST_LIMIT = 4;

// From the bottom: what stays the same comes first, so that what grows does not bend the rest.
const STACKING = ["files", "stacks", "kernel", "tarn", "shared_memory", "mappings", "copied", "python_objects",
  "small_blocks", "buffers", "idle", "page_cache", "unexplained"];

function stackedKinds() {
  return account.kinds.filter(({number}) => account.readings.some(reading => reading.kinds[number] !== 0))
    .sort((a, b) => STACKING.indexOf(a.key) - STACKING.indexOf(b.key));
}

function accountPlot() {
  const {readings, limit} = account;
  const highest = Math.max(1024, ...readings.map(reading => reading.total));
  const high = limit <= FARTHEST_LIMIT * highest ? Math.max(limit, highest) : 1.06 * highest;
  return plotOf(byId("account-timeline"), [0, 1.02 * high], [0, Math.max(readings.at(-1).time, 1000)]);
}

function drawKinds(plot, context) {
  const {readings} = account;
  let below = readings.map(() => 0);
  for (const kind of stackedKinds()) {
    const above = readings.map((reading, index) => below[index] + reading.kinds[kind.number]);
    const edge = levels => readings.map((reading, index) => [plot.x(reading.time), plot.y(levels[index])]);
    context.beginPath();
    for (const corner of [...edge(above), ...edge(below).reverse()]) context.lineTo(...corner);
    context.fillStyle = colour(kind.colour);
    context.fill();
    below = above;
  }
  context.fillStyle = colour("muted");
  for (const {time, total} of readings) context.fillRect(plot.x(time) - 1, plot.y(total) - 1, 2, 2);
}

// It goes at the end of the line that the peak's label is not near.
function drawLimit(plot, context) {
  const isInSight = account.limit <= plot.high;
  const y = isInSight ? Math.round(plot.y(account.limit)) : plot.top;
  const isLeft = plot.x(account.peak.time) > plot.left + plot.width / 2;
  context.fillStyle = colour("spills");
  if (isInSight) context.fillRect(plot.left, y - 1, plot.width, 2);
  context.textAlign = isLeft ? "left" : "right";
  context.fillText(`limit ${sizeText(account.limit)}${isInSight ? "" : ", far above the chart"}`,
    plot.left + (isLeft ? 0 : plot.width), y - 5);
}

function drawPeak(plot, context) {
  const [x, y] = [plot.x(account.peak.time), plot.y(account.peak.total)];
  const isRight = x > plot.left + plot.width / 2;
  context.fillStyle = colour("text");
  context.beginPath();
  context.arc(x, y, 3.5, 0, 2 * Math.PI);
  context.fill();
  context.textAlign = isRight ? "right" : "left";
  // The limit's line must not strike the label out.
  const limitY = account.limit ? plot.y(account.limit) : Infinity;
  const top = y - 20 < limitY && limitY < y ? limitY + 2 : y;
  context.fillText(`peak ${sizeText(account.peak.total)}`, x + (isRight ? -6 : 6), top - 7);
}

function drawAccountTimeline() {
  const plot = accountPlot();
  const context = clearedContext(plot.canvas, plot);
  drawAxes(plot, context);
  drawKinds(plot, context);
  if (account.limit !== 0) drawLimit(plot, context);
  drawPeak(plot, context);
  context.globalAlpha = 0.75;
  context.fillRect(Math.round(plot.x(state.reading.time)), plot.top, 1, plot.height);
}

// From the top, as in the chart.
function kindAmounts(reading) {
  return stackedKinds().reverse().map(kind => ({kind, bytes: 0, error: 0, ...ownerTree(reading).children.get(kind)}));
}

function showAccountLegend() {
  byId("account-legend").replaceChildren(...kindAmounts(state.reading).map(amount => element("li", {},
    swatch(amount.kind.colour), element("span", {}, amount.kind.name), element("span", {}, amountText(amount)),
    element("small", {}, shareText(amount.bytes, state.reading.total)))));
}

function readingNear(x) {
  const plot = accountPlot();
  const away = reading => Math.abs(plot.x(reading.time) - x);
  return account.readings.reduce((best, next) => away(next) < away(best) ? next : best);
}

function readingTip(reading) {
  return [`${sizeText(reading.total)} after ${durationText(reading.time)}`,
    counted(reading.process_count, "process", "processes"),
    ...kindAmounts(reading).filter(({bytes}) => bytes !== 0)
      .map(amount => [swatch(amount.kind.colour), `${amountText(amount)} ${amount.kind.name}`])];
}

function onAccountKey(event) {
  const {readings, peak} = account;
  const index = readings.indexOf(state.reading);
  const moves = {ArrowLeft: readings[index - 1], ArrowRight: readings[index + 1], Home: readings[0],
    End: readings.at(-1), p: peak, P: peak};
  if (!(event.key in moves) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  change({reading: moves[event.key] || state.reading});
}

export function setUpAccountTimeline() {
  const isDrawn = account.readings.length > 1;
  for (const id of ["account-time", "account-time-keys", "account-buttons"]) byId(id).hidden = !isDrawn;
  if (!isDrawn) return;
  const canvas = byId("account-timeline");
  canvas.onpointermove = event => showTip(event, readingTip(readingNear(event.offsetX)));
  canvas.onpointerleave = hideTip;
  canvas.onclick = event => change({reading: readingNear(event.offsetX)});
  canvas.onkeydown = onAccountKey;
  byId("account-peak").onclick = () => change({reading: account.peak});
  watch(["reading"], showAccountLegend);
  watch(["reading", "theme", "width"], drawAccountTimeline);
}
