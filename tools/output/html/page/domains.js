// The table of the allocations that are not routed buffers, by domain.
import {element} from "./dom.js";
import {counted, countText, sizeText} from "./format.js";
import {report} from "./model.js";
import {numberColumn} from "./table.js";

function domainSites({sites: rows, estimated}) {
  const mark = estimated ? "~" : "";
  return [element("ol", {}, ...rows.map(row => element("li", {}, row.name, element("small", {},
    `${mark}${sizeText(row.bytes_at_peak)} at the peak, ${mark}${sizeText(row.requested_bytes)} in ` +
    `${mark}${counted(row.allocations, "allocation")}, ${mark}${sizeText(row.live_bytes)} never freed`))))];
}

function domainRemarks({kind, device, estimated}) {
  return [kind.replace("_", " ") + (device === null ? "" : ` ${device}`), estimated && "estimated from samples"]
    .filter(Boolean).join(" · ");
}

export function domainsTable() {
  return {
    rows: report.domains,
    columns: [
      {label: "Domain", value: row => row.name, cell: row => [row.name, element("small", {}, domainRemarks(row))]},
      numberColumn("Peak", "peak_live_bytes", sizeText),
      numberColumn("Allocated", "requested_bytes", sizeText),
      numberColumn("Nested", "nested_bytes", sizeText),
      numberColumn("Allocations", "allocations", countText),
      numberColumn("Never freed", "live_bytes", sizeText),
    ],
    sort: 1,
    detail: domainSites,
    words: row => [domainRemarks(row), ...row.sites.map(site => site.name)].join(" "),
    note: "Allocations other than big buffers, over all processes. A row opens to its top sites. " +
      "Nested bytes lay inside another allocation, which counts them too.",
  };
}
