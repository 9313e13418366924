// The tables of sites, types, reclaims and processes, and the tabs for all tables.
import {cyclesTable} from "./cycles.js";
import {byId, element, showChoices, swatch} from "./dom.js";
import {domainsTable} from "./domains.js";
import {baseName, commandText, counted, countText, durationText, sizeText} from "./format.js";
import {about, FIGURES, processViews, report, sites, sumView} from "./model.js";
import {poolsTable, workspacesTable} from "./objects.js";
import {ownersTable} from "./owners.js";
import {state, watch} from "./state.js";
import {chooseView, viewText} from "./summary.js";
import {numberColumn, showTable} from "./table.js";

const MOST_STACKS = 20;

function usageColumns() {
  return [
    numberColumn("At the peak", "bytes_at_peak", sizeText),
    numberColumn("Buffers", "buffers_at_peak", countText),
    numberColumn("Allocated", "requested_bytes", sizeText),
    numberColumn("Allocations", "gets", countText),
    numberColumn("Growths", "growths", countText),
    state.view.totals.spills !== 0 && numberColumn("Spilled", "spilled_bytes", sizeText),
    numberColumn("Never freed", "live_bytes", sizeText),
  ].filter(Boolean);
}

// Adds up the rows of the sites that share a name.
function byName(rows, keys) {
  const groups = new Map();
  for (const row of rows) {
    const {namesakes} = row.item;
    if (!groups.has(namesakes)) groups.set(namesakes, {namesakes, members: []});
    const group = groups.get(namesakes);
    group.members.push(row);
    for (const key of keys) group[key] = (group[key] || 0) + row[key];
  }
  return [...groups.values()];
}

function frameItem(site, frame) {
  return element("li", {className: frame === site.frame ? "named" : ""}, frame.name, element("small", {},
    frame.file ? `${frame.file}:${frame.line || "?"}` : baseName(frame.module), frame.isInlined && " (inlined)"));
}

// A run of wrappers and of the interpreter's own frames folds into one line.
export function stackList(site) {
  const runs = [];
  for (const frame of site.stack) {
    const folds = frame !== site.frame && (frame.isWrapper || frame.isInterpreter);
    if (!folds || runs.length === 0 || !runs[runs.length - 1].folds) runs.push({folds, items: []});
    runs[runs.length - 1].items.push(frameItem(site, frame));
  }
  const items = runs.map(run => !run.folds ? run.items[0] : element("li", {className: "wrapper"},
    element("details", {}, element("summary", {}, counted(run.items.length, "frame")),
      element("ol", {}, ...run.items))));
  return element("ol", {}, ...items, site.truncated && element("li", {}, "… (the stack goes on)"));
}

function sitesTable(groups, columns, weigh, describe) {
  const detail = ({members}) => [
    ...[...members].sort((a, b) => weigh(b) - weigh(a)).slice(0, MOST_STACKS).map((row, index) =>
      element("details", {open: index === 0}, element("summary", {}, describe(row)), stackList(row.item))),
    members.length > MOST_STACKS && `and ${counted(members.length - MOST_STACKS, "smaller stack")}`,
  ];
  const site = {
    label: "Call site",
    value: ({namesakes}) => namesakes.label,
    cell: ({namesakes: {frame, remarks, colour}, members}) => [swatch(colour), frame.name, element("small", {},
      [frame.place, ...remarks, members.length > 1 && counted(members.length, "stack")].filter(Boolean).join(" · "))],
  };
  return {
    rows: groups,
    columns: [site, ...columns],
    sort: 1,
    detail,
    words: ({members}) => [...new Set(members.flatMap(row => row.item.stack))]
      .map(frame => `${frame.name} ${frame.place}`).join(" "),
    note: "A row opens to its stacks, and the search looks into them. " +
      (about.sitesLeftOut ? `${counted(about.sitesLeftOut, "small site")} had no room here.` : ""),
  };
}

function gettersTable() {
  return sitesTable(byName(state.view.sites, FIGURES), usageColumns(),
    row => row.bytes_at_peak + row.requested_bytes / (report.gets + 1),
    row => `${sizeText(row.bytes_at_peak)} at the peak, ${sizeText(row.requested_bytes)} in ` +
      `${counted(row.gets, "allocation")}, ${sizeText(row.live_bytes)} never freed`);
}

function reclaimsTable() {
  const rows = sites.filter(site => site.reclaims !== 0).map(site => (
    {item: site, reclaims: site.reclaims, bytes: site.reclaimed, lived: site.meanLifetime * site.reclaims}));
  const longest = ({members}) => Math.max(...members.map(row => row.item.longestLifetime));
  const table = sitesTable(byName(rows, ["reclaims", "bytes", "lived"]), [
    numberColumn("Freed", "bytes", sizeText),
    numberColumn("Frees", "reclaims", countText),
    {label: "Lifetime", value: row => row.lived / row.reclaims, text: durationText},
    {label: "Longest", value: longest, text: durationText},
  ], row => row.bytes, row => `${sizeText(row.bytes)} in ${counted(row.reclaims, "free")}`);
  return {...table, note: `By the call site that freed them, over all processes. ${table.note}`};
}

function typesTable() {
  return {
    rows: state.view.types,
    columns: [{label: "Type", value: row => row.item.name},
      {label: "Size", value: row => row.item.size, text: sizeText}, ...usageColumns()],
    sort: 2,
    note: about.typesLeftOut ? `${counted(about.typesLeftOut, "small type")} share one row.` : "",
  };
}

function processesTable() {
  const viewOf = row => processViews.find(view => view.number === report.processes.indexOf(row));
  return {
    rows: report.processes,
    columns: [
      {label: "Process", value: row => `${row.pid} ${commandText(row)}`},
      numberColumn("Parent", "parent_pid", String),
      numberColumn("Peak", "peak_live_bytes", sizeText),
      numberColumn("Footprint", "peak_footprint_bytes", sizeText),
      numberColumn("Allocated", "requested_bytes", sizeText),
      numberColumn("Allocations", "gets", countText),
      numberColumn("Never freed", "live_bytes", sizeText),
      {label: "Recorded", value: row => row.last_time_ns - row.first_time_ns, text: durationText},
    ],
    sort: 2,
    activate: row => {
      if (viewOf(row)) chooseView(viewOf(row));
      if (viewOf(row)) byId("process").focus();
    },
    note: `The highest peaks (${processViews.length} of ${countText(about.processCount)}) open as a view.`,
  };
}

const TABS = [
  {key: "sites", label: "Call sites", isOfView: true, make: gettersTable},
  {key: "types", label: "Types", isOfView: true, make: typesTable},
  {key: "cycles", label: "Requests", isOfView: true, make: cyclesTable},
  {key: "reclaims", label: "Frees", make: reclaimsTable},
  {key: "domains", label: "Domains", make: domainsTable},
  {key: "owners", label: "Owners", make: ownersTable},
  {key: "pools", label: "Pools", make: poolsTable},
  {key: "workspaces", label: "Workspaces", make: workspacesTable},
  {key: "processes", label: "Processes", make: () => about.processCount > 1 && processesTable()},
];

function showTabs(chosen) {
  const tabs = TABS.map(tab => ({...tab, table: tab.make()}))
    .filter(tab => tab.table && tab.table.rows.length !== 0);
  byId("tables").hidden = tabs.length === 0;
  const choose = key => {
    const {table, isOfView} = tabs.find(tab => tab.key === key);
    byId("table-covers").textContent = table.covers || viewText(isOfView ? state.view : sumView);
    showChoices(byId("tabs"), tabs, key, choose);
    byId("search").oninput = () => showTable(table);
    showTable(table);
  };
  if (tabs.length !== 0) choose((tabs.find(tab => tab.key === chosen) || tabs[0]).key);
}

export function findRows(tab, words) {
  byId("search").value = words;
  showTabs(tab);
  byId("search").focus();
  byId("tables").scrollIntoView();
}

export function setUpTables() {
  watch(["view", "reading"], () => {
    const pressed = byId("tabs").querySelector("[aria-pressed=true]");
    showTabs(pressed && pressed.value);
  });
  addEventListener("keydown", event => {
    if (event.key !== "/" || event.target.type === "search") return;
    event.preventDefault();
    byId("search").focus();
  });
}
