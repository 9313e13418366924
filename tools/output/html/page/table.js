// A table that sorts and searches. It knows nothing of what its rows mean.
//
// A table is {rows, columns, sort, note}. A column has a label, value(row), and either
// text(value) for a number or cell(row) for a name; mark(row) may go before a number. Optionally the
// table has words(row) to search beside its names, and detail(row) to open a row or activate(row) to
// act on it.
import {byId, element} from "./dom.js";
import {counted, countText} from "./format.js";

const FIRST_ROWS = 100;

export function numberColumn(label, key, text) {
  return {label, value: row => row[key] || 0, text};
}

function toggleDetail(table, row, button) {
  const line = button.closest("tr");
  const opens = button.getAttribute("aria-expanded") !== "true";
  button.setAttribute("aria-expanded", opens);
  if (!opens) line.nextSibling.remove();
  else {
    line.after(element("tr", {className: "detail"},
      element("td", {colSpan: table.columns.length}, ...table.detail(row))));
  }
}

function nameCell(table, column, row) {
  const children = column.cell ? column.cell(row) : [column.value(row)];
  const properties = {className: "text", title: column.value(row)};
  if (column !== table.columns[0] || !(table.detail || table.activate)) {
    return element("td", properties, ...children);
  }
  const button = element("button", {type: "button"}, ...children);
  if (table.detail) button.setAttribute("aria-expanded", false);
  button.onclick = () => table.detail ? toggleDetail(table, row, button) : table.activate(row);
  return element("td", properties, button);
}

function numberCell(column, row, most) {
  const value = column.value(row);
  const cell = element("td", {className: value === 0 ? "zero" : most ? "ranked" : ""},
    column.mark && column.mark(row), column.text(value));
  if (most) cell.style.setProperty("--share", `${76 * value / most}px`);
  return cell;
}

function heading(table, column, index) {
  const sortBy = () => {
    table.ascending = table.sort === index ? !table.ascending : !column.text;
    table.sort = index;
    showTable(table);
    byId("table").querySelectorAll("th button")[index].focus();
  };
  const cell = element("th", {scope: "col", className: column.text ? "" : "text"},
    element("button", {type: "button", onclick: sortBy}, column.label));
  if (column.text) cell.style.width = `${Math.max(92, 34 + 7 * column.label.length)}px`;
  if (table.sort === index) cell.setAttribute("aria-sort", table.ascending ? "ascending" : "descending");
  return cell;
}

function matchingRows(table) {
  const wanted = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length === 0) return [...table.rows];
  const names = table.columns.filter(column => !column.text);
  return table.rows.filter(row => {
    row.words = row.words || [...names.map(column => column.value(row)), table.words ? table.words(row) : ""]
      .join(" ").toLowerCase();
    return wanted.every(word => row.words.includes(word));
  });
}

export function showTable(table, most = FIRST_ROWS) {
  const sorted = table.columns[table.sort];
  const order = sorted.order || sorted.value;
  const rows = matchingRows(table).sort((a, b) =>
    (table.ascending ? 1 : -1) * ((order(a) > order(b)) - (order(a) < order(b))));
  const highest = sorted.text ? rows.reduce((high, row) => Math.max(high, sorted.value(row)), 0) : 0;
  const lines = rows.slice(0, most).map(row => element("tr", {}, ...table.columns.map(column =>
    column.text ? numberCell(column, row, column === sorted && highest) : nameCell(table, column, row))));
  byId("table").replaceChildren(
    element("thead", {}, element("tr", {}, ...table.columns.map((column, index) => heading(table, column, index)))),
    element("tbody", {}, ...lines));

  const more = rows.length > most &&
    element("button", {type: "button", onclick: () => showTable(table, 4 * most)}, "Show more");
  byId("table-status").replaceChildren(element("span", {},
    more && `${countText(most)} of `, `${counted(rows.length, "row")}. `, table.note, " ", more));
}
