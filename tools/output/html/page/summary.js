// What heads the big buffers: who was recorded, what the recording lacks, and the totals.
import {CYCLE_SOURCES} from "./cycles.js";
import {byId, element} from "./dom.js";
import {baseName, commandText, counted, countText, durationText, shareText, sizeText} from "./format.js";
import {peakMoment} from "./history.js";
import {about, processViews, report, sumView} from "./model.js";
import {change, state, watch} from "./state.js";

const ENDINGS = {
  exit: "exited",
  exec: "went on to another program",
  unknown: "ended by a signal or _exit, or still running",
};

const PROCESS_NOTES = {
  truncated: "A file is cut or damaged, and was read up to there.",
  has_gaps: "Only part of the run was recorded, with the buffers that were live then.",
  attached: "What was allocated before the recording (--pid) has no lines.",
  observed: "Buffers were left to the next allocator (--observe), so there is no footprint or workspace.",
  guarded: "Buffers had guard pages (--guard), so the footprint says little.",
  cut_short: "The recorder gave up early, as on a full disk; the program ran on.",
  no_stacks: "Stacks were not recorded: libunwind could not be loaded.",
  overflowed: "The recorder reached its limit of stacks, modules or types.",
};

const views = about.processCount > 1 ? [...processViews, sumView] : processViews;

// These two say which processes a chart covers.
export function processText(pid) {
  return about.processCount > 1 ? `process ${pid} alone, of ${countText(about.processCount)}` : `process ${pid}`;
}

export function viewText({process}) {
  return process || about.processCount === 1 ? processText((process || report.processes[0]).pid)
    : `all ${countText(about.processCount)} processes`;
}

export function chooseView(view) {
  const {timeline} = view;
  change({
    view,
    range: timeline ? [timeline.first, timeline.last] : [0, 1],
    moment: timeline ? peakMoment(timeline) : null,
    measure: "bytes_at_peak",
    addresses: null,
    buffer: null,
  });
}

function showSubject() {
  const {process} = state.view;
  const lead = process || (processViews[0] || {}).process || report.processes[0];
  document.title = `tarn: ${commandText(lead)}`;
  byId("command").textContent = byId("command").title = commandText(lead);
  const duration = durationText(Math.max(lead.last_time_ns - lead.first_time_ns, 0));
  byId("about").textContent = process || about.processCount === 1
    ? `pid ${lead.pid} · ${duration} recorded · ${ENDINGS[lead.ended]}`
    : `${countText(about.processCount)} processes · every figure is a sum · choose one for its timeline`;
  byId("process").selectedIndex = views.indexOf(state.view);
  for (const covers of document.querySelectorAll(".of-view")) covers.textContent = viewText(state.view);
}

function showNotes() {
  const processes = state.view.process ? [state.view.process] : report.processes;
  const [module, ...others] = report.modules.filter(({problem}) => problem);
  const notes = [
    ...Object.keys(PROCESS_NOTES).filter(key => processes.some(process => process[key]))
      .map(key => PROCESS_NOTES[key]),
    ...(state.view.process || {adapters: []}).adapters.filter(adapter => !adapter.active)
      .map(({name, note}) => `The ${name} adapter is off: ${note}`),
    report.skipped_files !== 0 && `${counted(report.skipped_files, "file")} could not be read.`,
    module && `${baseName(module.path)} ${module.problem}, so its frames have no names` +
      `${others.length ? `; nor have those of ${others.length} more` : ""}. ` +
      "Where the binaries are, tarn resolve stores the names in the recording.",
    processViews.length === 0 && report.domains.length === 0 &&
      "No buffer was recorded (see --threshold and --paused).",
  ];
  byId("notes").replaceChildren(...notes.filter(Boolean).map(note => element("p", {className: "note"}, note)));
}

function showTiles() {
  const {totals} = state.view;
  const {cycles, resident} = totals;
  const routed = totals.peak_footprint_bytes !== 0;
  const tiles = [
    ["Peak", sizeText(totals.peak_live_bytes), "live at once"],
    routed && ["Footprint", sizeText(totals.peak_footprint_bytes),
      `${(totals.peak_footprint_bytes / (totals.peak_live_bytes || 1)).toFixed(2)} times the peak`],
    resident && ["RSS", sizeText(resident.peak_bytes), "the whole process"],
    ["Allocated", sizeText(totals.requested_bytes), `in ${counted(totals.gets, "allocation")}`],
    routed && ["Reused", shareText(totals.pool_hits + totals.workspace_hits, totals.gets),
      `${counted(totals.growths, "growth")}, ${counted(totals.spills, "spill")}`],
    cycles.count !== 0 && ["Requests", countText(cycles.count), CYCLE_SOURCES[cycles.source]],
    ["Never freed", sizeText(totals.live_bytes), "live at the end"],
  ];
  byId("tiles").replaceChildren(...tiles.filter(Boolean).map(([name, value, remark]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value), element("dd", {}, remark))));
}

export function setUpSummary() {
  const select = byId("process");
  select.hidden = views.length < 2;
  select.append(...views.map(({process}) => element("option", {}, process
    ? `${process.pid} · ${sizeText(process.peak_live_bytes)} · ${commandText(process).slice(0, 60)}`
    : `All ${countText(about.processCount)} processes`)));
  select.onchange = () => chooseView(views[select.selectedIndex]);
  byId("release").textContent = `tarn ${about.release}. Big buffers are those at or above the threshold.`;
  for (const show of [showSubject, showNotes, showTiles]) watch(["view"], show);
}
