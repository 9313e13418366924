// The tables of the pools and workspaces that the program made with libtarn.
import {element} from "./dom.js";
import {baseName, counted, countText, sizeText} from "./format.js";
import {report} from "./model.js";
import {numberColumn} from "./table.js";

const OBJECT_SITE_COUNTS = [["gets", "allocation"], ["inline_allocations", "inline allocation"],
  ["refusals", "refusal"], ["reclaims", "free"], ["growths", "growth"], ["spills", "spill"]];

function objectSites({sites: users}) {
  const item = site => element("li", {}, site.name, element("small", {}, [
    site.file && `${baseName(site.file)}:${site.line || "?"}`,
    ...OBJECT_SITE_COUNTS.map(([key, noun]) => site[key] && counted(site[key], noun)),
  ].filter(Boolean).join(" · ")));
  return [users.length !== 0 ? element("ol", {}, ...users.map(item)) : "No site used it."];
}

function objectColumn(label, remarkOf) {
  return {
    label,
    value: row => `${row.object.name} ${remarkOf(row)}`,
    cell: row => [row.object.name, element("small", {}, [remarkOf(row),
      row.object.created > 1 && `created ${counted(row.object.created, "time")}`].filter(Boolean).join(" · "))],
  };
}

export function poolsTable() {
  return {
    rows: report.pools.flatMap(object => object.types.map(type => ({...type, object}))),
    columns: [
      objectColumn("Pool and type", row => row.name),
      numberColumn("Size", "size", sizeText),
      numberColumn("Allocations", "gets", countText),
      numberColumn("Hits", "hits", countText),
      numberColumn("Inline", "inline_allocations", countText),
      numberColumn("Frees", "reclaims", countText),
      numberColumn("Most lent", "most_lent", countText),
    ],
    sort: 4,
    detail: row => objectSites(row.object),
    note: "The program's own pools, over all processes. A row opens to its pool's sites.",
  };
}

export function workspacesTable() {
  return {
    rows: report.workspaces.map(object => ({...object, object})),
    columns: [
      objectColumn("Workspace", row => row.use),
      numberColumn("Capacity", "capacity_bytes", sizeText),
      numberColumn("Peak demand", "peak_demand_bytes", sizeText),
      numberColumn("Allocations", "gets", countText),
      numberColumn("Growths", "growths", countText),
      numberColumn("Spills", "spills", countText),
      numberColumn("Spilled", "spilled_bytes", sizeText),
    ],
    sort: 2,
    detail: objectSites,
    note: "The program's own workspaces, over all processes. A row opens to its sites.",
  };
}
