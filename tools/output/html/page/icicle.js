// A tree drawn from the top down as buttons, of which one is in the tab order. It zooms to a branch.
//
// A branch is {parent, depth, bytes, children}. A look has rowHeight, describe(branch) for lines of
// text, label(branch, width) for a box's children, fill(branch) for a colour's name, and drawn().
import {element, hideTip, showTip} from "./dom.js";

const NARROWEST = 0.002;
const NARROWEST_LABELLED = 0.03;
const ROWS_PAST_LABELS = 3;

// The branch below `parent` that has this key, which is made with these properties if it is new.
export function childOf(parent, key, properties) {
  if (!parent.children.has(key)) parent.children.set(key, newBranch(parent, properties));
  return parent.children.get(key);
}

export function newBranch(parent, properties) {
  return {...properties, parent, depth: parent ? parent.depth + 1 : 0, bytes: 0, children: new Map()};
}

export function childrenOf(parent) {
  return [...parent.children.values()].sort((a, b) => b.bytes - a.bytes);
}

function addBox(icicle, branch, left, width, isAbove) {
  const {look} = icicle;
  const button = element("button", {
    type: "button",
    tabIndex: branch === icicle.zoomed ? 0 : -1,
    className: isAbove ? "above" : "",
    "aria-label": look.describe(branch).filter(Boolean).join(" "),
    style: `left: ${100 * left}%; width: ${100 * width}%; top: ${branch.depth * look.rowHeight}px; ` +
      `height: ${look.rowHeight - 1}px; background: var(--${look.fill(branch)})`,
    onclick: () => zoomIcicle(icicle, branch),
    onpointermove: event => showTip(event, look.describe(branch)),
    onpointerleave: hideTip,
  }, ...width < NARROWEST_LABELLED ? [] : look.label(branch, width));
  icicle.boxes.push({branch, width, button});
}

function addBoxes(icicle, branch, left) {
  const width = branch.bytes / icicle.zoomed.bytes;
  if (!(width >= NARROWEST)) return;
  addBox(icicle, branch, left, width, false);
  for (const child of childrenOf(branch)) {
    addBoxes(icicle, child, left);
    left += child.bytes / icicle.zoomed.bytes;
  }
}

export function drawIcicle(icicle, zoomed = icicle.zoomed) {
  const {holder, look} = icicle;
  icicle.zoomed = zoomed;
  icicle.boxes = [];
  for (let above = zoomed.parent; above; above = above.parent) addBox(icicle, above, 0, 1, true);
  addBoxes(icicle, zoomed, 0);

  // A long, thin tail would only push the rest of the page away. Zooming brings it back.
  const rowsOf = boxes => boxes.reduce((most, box) => Math.max(most, box.branch.depth + 1), 0);
  const rows = rowsOf(icicle.boxes.filter(box => box.width >= NARROWEST_LABELLED)) + ROWS_PAST_LABELS;
  icicle.boxes = icicle.boxes.filter(box => box.branch.depth < rows);
  holder.style.height = `${rowsOf(icicle.boxes) * look.rowHeight}px`;
  holder.replaceChildren();
  for (const box of icicle.boxes) holder.append(box.button);
  look.drawn();
}

function focusBranch({boxes}, branch) {
  const target = boxes.find(box => box.branch === branch);
  if (!target) return;
  for (const box of boxes) box.button.tabIndex = box === target ? 0 : -1;
  target.button.focus();
}

export function zoomIcicle(icicle, branch) {
  hideTip();
  drawIcicle(icicle, branch);
  focusBranch(icicle, branch);
}

function onIcicleKey(icicle, event) {
  const {boxes} = icicle;
  const {branch} = boxes.find(box => box.button === event.target);
  const row = boxes.map(box => box.branch).filter(other => other.depth === branch.depth);
  const moves = {
    ArrowUp: branch.parent,
    ArrowDown: childrenOf(branch).find(child => boxes.some(box => box.branch === child)),
    ArrowLeft: row[row.indexOf(branch) - 1],
    ArrowRight: row[row.indexOf(branch) + 1],
  };
  if (event.key === "Escape") zoomIcicle(icicle, icicle.root);
  else if (event.key in moves) focusBranch(icicle, moves[event.key]);
  else return;
  event.preventDefault();
}

// The caller sets its root before it is drawn.
export function makeIcicle(holder, look) {
  const icicle = {holder, look, root: null, zoomed: null, boxes: []};
  holder.onkeydown = event => onIcicleKey(icicle, event);
  return icicle;
}
