// With several containers: the outliers, and a row for each. The rest of the page is of the first.
import {byId, element} from "./dom.js";
import {durationText, sizeText} from "./format.js";
import {report} from "./model.js";

function containerRow(one) {
  const sizes = [one.resident_bytes, one.unreclaimable_bytes, one.limit_bytes, one.needed_limit_bytes];
  const texts = [one.name, one.command, one.problems.join(", ")];
  return element("tr", {},
    ...texts.map(text => element("td", {className: "text", title: text}, text)),
    ...sizes.map(bytes => element("td", {}, bytes ? sizeText(bytes) : "–")),
    element("td", {}, durationText(one.duration_ns)));
}

export function showFleet() {
  const {fleet} = report;
  if (!fleet) return;
  const head = element("tr", {},
    ...["Container", "Command", "To fix"].map(text => element("th", {className: "text"}, text)),
    ...["RSS", "Less files", "Limit", "Needs", "Ran for"].map(text => element("th", {}, text)));
  byId("findings").before(element("section", {id: "fleet", className: "card", "aria-label": "Containers"},
    element("h2", {className: fleet.outliers.length ? "problem" : ""}, fleet.summary),
    ...fleet.outliers.map(({summary, evidence}) => element("p", {}, element("b", {}, `${summary}. `), evidence)),
    element("div", {className: "scroll"}, element("table", {},
      element("thead", {}, head), element("tbody", {}, ...fleet.containers.map(containerRow)))),
    element("p", {}, "The rest of this page is about ", element("b", {}, fleet.containers[0].name), " alone.")));
}
