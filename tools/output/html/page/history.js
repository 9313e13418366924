// Answers questions about one timeline: what was live when, and how high.
import {sites} from "./model.js";

// The first index at which `isPast` holds, in a list where it holds from some point on.
export function firstWhere(list, isPast) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function binIndex(timeline, time) {
  const index = Math.floor((time - timeline.first) / timeline.binTime);
  return Math.max(0, Math.min(index, timeline.bins.length - 1));
}

function isWhole(timeline, time) {
  return timeline.leftOut === 0 || time > timeline.wholeFrom;
}

function outlives(timeline, buffer) {
  return buffer.isCutOff && buffer.end >= timeline.buffers[timeline.buffers.length - 1].end;
}

export function buffersAt(timeline, time) {
  return timeline.buffers.filter(buffer =>
    buffer.start <= time && (time < buffer.end || outlives(timeline, buffer)));
}

function steps(timeline) {
  if (!timeline.steps) {
    timeline.steps = timeline.buffers.flatMap(buffer => [
      {time: buffer.start, live: buffer.size},
      {time: outlives(timeline, buffer) ? Infinity : buffer.end, live: -buffer.size},
    ]).sort((a, b) => a.time - b.time || a.live - b.live);
    let live = 0;
    for (const step of timeline.steps) step.live = live += step.live;
  }
  return timeline.steps;
}

// The levels between two times. Live bytes are exact where every buffer is known.
export function levelsWithin(timeline, from, to) {
  const levels = {low: Infinity, high: 0, footprint: 0, spilled: 0};
  for (let index = binIndex(timeline, from); index <= binIndex(timeline, to); index++) {
    const bin = timeline.bins[index];
    levels.low = Math.min(levels.low, bin.low);
    for (const key of ["high", "footprint", "spilled"]) levels[key] = Math.max(levels[key], bin[key]);
  }
  if (isWhole(timeline, from)) {
    const all = steps(timeline);
    let index = firstWhere(all, step => step.time > from);
    levels.low = levels.high = index > 0 ? all[index - 1].live : 0;
    for (; index < all.length && all[index].time <= to; index++) {
      levels.low = Math.min(levels.low, all[index].live);
      levels.high = Math.max(levels.high, all[index].live);
    }
  }
  return levels;
}

export function residentSamples(timeline) {
  timeline.samples = timeline.samples || timeline.bins.map((bin, index) =>
    ({time: timeline.first + index * timeline.binTime, bytes: bin.resident}))
    .filter(sample => sample.bytes !== 0);
  return timeline.samples;
}

function withRest(moment) {
  const rest = moment.shares.reduce((left, share) => left - share.bytes, moment.live);
  return {...moment, shares: [...moment.shares, {site: sites[0], bytes: rest}]};
}

export function peakMoment(timeline) {
  return withRest(timeline.moments.reduce((best, next) => next.live > best.live ? next : best));
}

// A moment is a time, the live bytes, and each site's share of them. Where buffers were left out
// it is a stored one: the nearest, or the next in the direction of -1 or 1.
export function momentAt(timeline, time, direction = 0) {
  if (isWhole(timeline, time)) {
    const shares = buffersAt(timeline, time).map(buffer => ({site: buffer.site, bytes: buffer.size}));
    return {time, live: shares.reduce((sum, share) => sum + share.bytes, 0), shares};
  }
  const next = firstWhere(timeline.moments, moment => moment.time >= time);
  const before = timeline.moments[Math.max(next - 1, 0)];
  const after = timeline.moments[Math.min(next, timeline.moments.length - 1)];
  return withRest((direction || before.time + after.time < 2 * time) > 0 ? after : before);
}

// The time of the highest level within a span, so that a click on a spike finds its top.
export function highestWithin(timeline, from, to) {
  const middle = (from + to) / 2;
  if (!isWhole(timeline, from)) return middle;
  const all = steps(timeline);
  let best = {time: middle, live: levelsWithin(timeline, middle, middle).high};
  for (let index = firstWhere(all, step => step.time > from);
    index < all.length && all[index].time <= to; index++) {
    if (all[index].live > best.live) best = all[index];
  }
  return best.time;
}
