// The page of tarn inspect, which has the account of one moment, its owners, and nothing else.
import {byId, element} from "./dom.js";
import {about, inspection} from "./model.js";
import {ownersTable} from "./owners.js";
import {showTable} from "./table.js";

export function showInspection() {
  document.title = `tarn: ${inspection.title}`;
  byId("command").textContent = byId("command").title = inspection.title;
  byId("release").textContent = `tarn ${about.release}`;
  for (const id of ["findings", "buffers", "tiles", "time", "stacks", "limits", "tabs"]) byId(id).hidden = true;
  byId("notes").replaceChildren(...inspection.notes.map(([heading, text]) =>
    element("p", {className: "note"}, element("b", {}, heading), ` ${text}`)));
  const table = {...ownersTable(), note: "A row opens to its stack, if the process is recording."};
  table.columns = table.columns.filter(({label}) => label !== "Growth");
  byId("search").oninput = () => showTable(table);
  showTable(table);
}
