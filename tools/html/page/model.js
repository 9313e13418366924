// Unpacks the data that data.c and catalog.c wrote. Rows come as flat lists of numbers.
import {byId} from "./dom.js";
import {baseName, visible} from "./format.js";

export const ROUTES = ["pool hit", "workspace hit", "growth", "spill"];
export const SPILL = 3;
const COLOURS = 8;

const data = JSON.parse(byId("data").textContent,
  (_, value) => typeof value === "string" ? visible(value) : value);

function rows(numbers, width) {
  return Array.from({length: numbers.length / width},
    (_, row) => numbers.slice(row * width, (row + 1) * width));
}

function plainFrame(name) {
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
  }))];

// Sites of the same name share a row and a colour.
const namesakes = new Map();
function namesakesOf(frame) {
  const key = `${frame.name}\n${frame.file}\n${frame.line}`;
  if (!namesakes.has(key)) namesakes.set(key, {frame, colour: "site-0", weight: 0});
  return namesakes.get(key);
}

export const sites = [[0, 0, 0, 0, 0, 0, 0], ...data.sites].map(
  ([node, named, truncated, reclaims, reclaimed, meanLifetime, longestLifetime]) => ({
    node, frame: frames[named], namesakes: namesakesOf(frames[named]), truncated,
    reclaims, reclaimed, meanLifetime, longestLifetime,
  }));

export const types = [["(other types)", 0], ...data.types].map(([name, size]) => ({name, size}));

// Innermost first.
export function stackOf(site) {
  if (!site.stack) {
    site.stack = [];
    for (let node = site.node; node !== 0; node = data.nodes[2 * node - 2]) {
      site.stack.push(frames[data.nodes[2 * node - 1]]);
    }
    if (site.stack.length === 0) site.stack.push(site.frame);
  }
  return site.stack;
}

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
    buffers: unpackBuffers(packed.buffers),
    leftOut: packed.buffers_left_out,
    wholeFrom: packed.whole_from,
  };
}

export const report = data.report;
export const about = {
  release: data.release,
  processCount: data.process_count,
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
