// The answers at the top of the page. Problems come first, and are open.
import {byId, element} from "./dom.js";
import {baseName, counted, sizeText} from "./format.js";
import {report, sumView} from "./model.js";
import {findRows} from "./tables.js";

function siteButton({name, file, line}) {
  const place = file ? baseName(file) + (line ? `:${line}` : "") : "";
  const isOfBuffers = sumView.sites.some(({item}) => item.frame.name === name && item.frame.place === place);
  return element("button",
    {type: "button", onclick: () => findRows(isOfBuffers ? "sites" : "owners", `${name} ${place}`)},
    "Show the call site");
}

const isDoubt = finding => finding.kind === "inconclusive";

function findingItem(finding) {
  const open = finding.problem || isDoubt(finding);
  const size = isDoubt(finding) ? "?" : sizeText(finding.bytes);
  return element("details", {className: finding.problem ? "finding problem" : "finding", open},
    element("summary", {}, element("span", {className: "size"}, size), finding.summary),
    element("p", {}, finding.evidence),
    element("p", {className: "next"}, element("b", {}, "Next "), finding.next,
      finding.site && !finding.kind.startsWith("gpu_") && siteButton(finding.site)));
}

function headline(problems) {
  if (problems) return element("h2", {className: "problem"}, `${counted(problems, "thing")} to fix`);
  if (report.findings.some(isDoubt)) {
    return element("h2", {}, "No problem was found, but this recording cannot rule out a leak");
  }
  return element("h2", {className: "healthy"}, "There is nothing to fix");
}

export function showFindings() {
  const problems = report.findings.filter(finding => finding.problem).length;
  byId("findings").append(headline(problems));
  byId("findings").append(...report.findings.map(findingItem));
}
