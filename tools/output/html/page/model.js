// Unpacks the data that data.c and catalog.c wrote. Rows come as flat lists of numbers.
import {byId} from "./dom.js";
import {baseName, lastName, visible} from "./format.js";

export const ROUTES = ["pool hit", "workspace hit", "growth", "spill"];
export const SPILL = 3;
const COLOURS = 8;

function makeVisible(parent) {
  if (Array.isArray(parent) && typeof parent[0] === "number") return parent;
  for (const [key, value] of Object.entries(parent)) {
    if (typeof value === "string") parent[key] = visible(value);
    else if (value && typeof value === "object") makeVisible(value);
  }
  return parent;
}

const data = makeVisible(JSON.parse(byId("data").textContent));

export function rows(numbers, width) {
  return Array.from({length: numbers.length / width},
    (_, row) => numbers.slice(row * width, (row + 1) * width));
}

function curveOf({points, requested_bytes: requested, is_partial: isPartial}) {
  const all = rows(points, 3).map(([limit, spills, bytes]) => ({limit, spills, bytes}));
  const knee = all.at(-1);
  all.sort((a, b) => a.limit - b.limit);
  return requested > 0 && knee.limit > 0 ? {points: all, knee, requested, isPartial} : null;
}

export const curve = curveOf(data.curve);

export function plainFrame(name) {
  return {name, file: "", line: 0, module: "", place: ""};
}

const strings = ["", ...data.strings];
const frames = [plainFrame("(other sites)"), ...rows(data.frames, 5).map(
  ([name, file, line, module, flags]) => ({
    name: strings[name],
    file: strings[file],
    line,
    module: strings[module],
    place: file ? baseName(strings[file]) + (line ? `:${line}` : "") : "",
    isWrapper: Boolean(flags & 1),
    isPython: Boolean(flags & 2),
    isInlined: Boolean(flags & 4),
    isUnnamed: Boolean(flags & 8),
    isInterpreter: /\/(lib)?python[0-9.]*(\.so.*)?$/.test(strings[module]),
  }))];

// Innermost first.
function stackFrom(node) {
  const stack = [];
  for (; node !== 0; node = data.nodes[2 * node - 2]) stack.push(frames[data.nodes[2 * node - 1]]);
  return stack;
}

export function isTellingNative(frame) {
  return !frame.isPython && !frame.isWrapper && !frame.isUnnamed && !frame.isInterpreter;
}

// The native function that got the buffer for a line of Python, if it says more than the line.
function kernelOf(stack) {
  const first = stack.find(frame => frame.isPython || isTellingNative(frame));
  return first && !first.isPython && !first.name.includes("THPVariable") ? first : null;
}

// Sites that read the same share a row and a colour.
const namesakes = new Map();
function namesakesOf(frame, remarks) {
  const label = [frame.name, frame.place, ...remarks].join(" ");
  const key = `${label}\n${frame.file}`;
  if (!namesakes.has(key)) namesakes.set(key, {frame, remarks, label, colour: "site-0", weight: 0});
  return namesakes.get(key);
}

function unpackSite([node, named, truncated, reclaims, reclaimed, meanLifetime, longestLifetime,
  operator, remark, isScratch]) {
  const frame = frames[named];
  const stack = node !== 0 ? stackFrom(node) : [frame];
  const kernel = frame.isPython && kernelOf(stack);
  const remarks = [strings[remark], isScratch && "oneDNN scratch", strings[operator],
    kernel && lastName(kernel.name)];
  return {
    frame, stack, kernel, truncated, reclaims, reclaimed, meanLifetime, longestLifetime,
    operator: strings[operator], namesakes: namesakesOf(frame, remarks.filter(Boolean)),
  };
}

export const sites = [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0], ...data.sites].map(unpackSite);
export const types = [["(other types)", 0], ...data.types].map(([name, size]) => ({name, size}));

export const FIGURES = data.figures;

function figureRows(numbers, items) {
  return rows(numbers, 1 + FIGURES.length).map(([number, ...values]) => Object.fromEntries(
    [["item", items[number]], ...FIGURES.map((key, index) => [key, values[index]])]));
}

function unpackBuffers(numbers) {
  let end = 0;
  return rows(numbers, 7).map(([step, lifetime, size, kibibytes, site, type, fate]) => {
    end += step;
    return {
      start: end - lifetime, end, size, offset: kibibytes * 1024, site: sites[site],
      type: types[type], route: fate % ROUTES.length, isCutOff: fate >= ROUTES.length,
    };
  });
}

function unpackCycles({cycles, warm_up: warmUp}) {
  return cycles.map(([label, start, liveBefore, ...values], index) => {
    const figures = Object.fromEntries(data.cycle_figures.map((key, at) => [key, values[at]]));
    return {...figures, number: index + 1, label, start, end: start + figures.duration_ns, liveBefore,
      isWarmUp: index < warmUp};
  });
}

function unpackTimeline(packed) {
  return {
    first: packed.process.first_time_ns,
    last: Math.max(packed.process.last_time_ns, packed.process.first_time_ns + 1000),
    binTime: packed.bin_ns,
    bins: rows(packed.bins, 5).map(([low, high, footprint, resident, spilled]) =>
      ({low, high, footprint, resident, spilled})),
    bandBytes: packed.band_bytes,
    bands: packed.bands,
    moments: packed.moments.map(([time, live, ...shares]) => ({
      time, live, shares: rows(shares, 2).map(([site, bytes]) => ({site: sites[site], bytes})),
    })),
    buffers: unpackBuffers(JSON.parse(`[${packed.buffers}]`)),
    cycles: unpackCycles(packed),
    leftOut: packed.buffers_left_out,
    wholeFrom: packed.whole_from,
  };
}

export const packedAccount = data.account;
export const inspection = data.inspection;
export const report = data.report;
export const about = {
  release: data.release,
  processCount: data.process_count,
  largestPid: data.largest_pid,
  sitesLeftOut: data.sites_left_out,
  typesLeftOut: data.types_left_out,
};

// A view is one process, or the sum of all. Only the former has a timeline.
export const sumView = {
  totals: report,
  sites: figureRows(data.site_sums, sites),
  types: figureRows(data.type_sums, types),
};

export const processViews = data.timelines.map(packed => ({
  number: packed.process_number,
  process: packed.process,
  totals: packed.process,
  sites: figureRows(packed.sites, sites),
  types: figureRows(packed.types, types),
  timeline: unpackTimeline(packed),
}));

for (const row of sumView.sites) {
  row.item.namesakes.weight += row.bytes_at_peak / (report.peak_live_bytes || 1) +
    row.requested_bytes / (report.requested_bytes || 1);
}
export const colouredSites = [...namesakes.values()]
  .filter(group => group.weight > 0 && group.frame !== frames[0])
  .sort((a, b) => b.weight - a.weight).slice(0, COLOURS);
colouredSites.forEach((group, index) => {
  group.colour = `site-${index + 1}`;
});
