// The answers at the top of the page. Problems come first, and are open.
import {byId, element} from "./dom.js";
import {baseName, counted, sizeText} from "./format.js";
import {report, sumView} from "./model.js";
import {findRows} from "./tables.js";

function siteButton({name, file, line}) {
  const place = file ? baseName(file) + (line ? `:${line}` : "") : "";
  const isOfBuffers = sumView.sites.some(({item}) => item.frame.name === name && item.frame.place === place);
  return element("button",
    {type: "button", onclick: () => findRows(isOfBuffers ? "sites" : "owners", `${name} ${place}`)}, "Show the site");
}

function findingItem(finding) {
  return element("details", {className: finding.problem ? "finding problem" : "finding", open: finding.problem},
    element("summary", {}, element("span", {className: "size"}, sizeText(finding.bytes)), finding.summary),
    element("p", {}, finding.evidence),
    element("p", {className: "next"}, element("b", {}, "Next "), finding.next,
      finding.site && siteButton(finding.site)));
}

// No rule looks at the other domains, so a recording that has any gets no all-clear.
function headline(problems, hasDomains) {
  if (problems) return element("h2", {className: "problem"}, `${counted(problems, "thing")} to fix`);
  if (hasDomains) return element("h2", {}, "No problem found in the big buffers");
  return element("h2", {className: "healthy"}, "There is nothing to fix");
}

export function showFindings() {
  const problems = report.findings.filter(finding => finding.problem).length;
  const hasDomains = report.domains.length !== 0;
  byId("findings").append(headline(problems, hasDomains));
  if (hasDomains) {
    byId("findings").append(element("p", {className: "hint"},
      "The findings cover only the big buffers, not the other allocations in the Domains table."));
  }
  byId("findings").append(...report.findings.map(findingItem));
}
