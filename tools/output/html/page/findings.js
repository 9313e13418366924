// The answers at the top of the page. Problems come first, and are open.
import {byId, element} from "./dom.js";
import {baseName, counted, sizeText} from "./format.js";
import {report} from "./model.js";
import {findSite} from "./tables.js";

function siteButton({name, file, line}) {
  const place = file ? baseName(file) + (line ? `:${line}` : "") : "";
  return element("button", {type: "button", onclick: () => findSite(`${name} ${place}`)}, "Show the site");
}

function findingItem(finding) {
  return element("details", {className: finding.problem ? "finding problem" : "finding", open: finding.problem},
    element("summary", {}, element("span", {className: "size"}, sizeText(finding.bytes)), finding.summary),
    element("p", {}, finding.evidence),
    element("p", {className: "next"}, element("b", {}, "Next "), finding.next,
      finding.site && siteButton(finding.site)));
}

export function showFindings() {
  const problems = report.findings.filter(finding => finding.problem).length;
  byId("findings").append(
    element("h2", {className: problems ? "problem" : "healthy"},
      problems ? `${counted(problems, "thing")} to fix` : "There is nothing to fix"),
    ...report.findings.map(findingItem));
}
