// The flame graph, drawn from the top down as buttons, of which one is in the tab order.
import {callTree, childrenOf} from "./calls.js";
import {byId, element, hideTip, showChoices, showTip} from "./dom.js";
import {baseName, lastName, shareText, sizeText} from "./format.js";
import {change, state, watch} from "./state.js";

const ROW_HEIGHT = 23;
const NARROWEST = 0.002;
const NARROWEST_LABELLED = 0.03;
const ROWS_PAST_LABELS = 3;
const CHARACTERS_ACROSS = 170;

const MEASURES = [
  {key: "bytes_at_peak", label: "At the peak", means: "live at the peak"},
  {key: "moment", label: "At the chosen moment", means: "live at the chosen moment"},
  {key: "requested_bytes", label: "Churn", means: "requested in all"},
  {key: "live_bytes", label: "Never freed", means: "live at the end"},
  {key: "spilled_bytes", label: "Spills", means: "spilled"},
];

const flame = {root: null, zoomed: null, boxes: []};

function isMatch(branch) {
  const wanted = byId("flame-search").value.toLowerCase();
  return wanted !== "" && `${branch.frame.name} ${branch.frame.place}`.toLowerCase().includes(wanted);
}

function matchingBytes(branch) {
  if (isMatch(branch)) return branch.bytes;
  return [...branch.children.values()].reduce((sum, child) => sum + matchingBytes(child), 0);
}

function describeBranch({frame, bytes}) {
  return [
    frame.name,
    frame.isPython ? `${frame.file}:${frame.line}` : frame.file || baseName(frame.module || ""),
    `${sizeText(bytes)}, ${shareText(bytes, flame.root.bytes)}`,
  ];
}

function labelOf({frame, bytes}, width) {
  if (width < NARROWEST_LABELLED) return [];
  return [frame.name.length > width * CHARACTERS_ACROSS ? lastName(frame.name) : frame.name,
    element("small", {}, frame.isPython && `${frame.place} · `, sizeText(bytes))];
}

function addBox(branch, left, width, isAbove) {
  const {frame} = branch;
  const fill = isMatch(branch) ? "match" : branch.colour || (frame.isPython ? "python" : "frame");
  const button = element("button", {
    type: "button",
    tabIndex: branch === flame.zoomed ? 0 : -1,
    className: isAbove ? "above" : "",
    "aria-label": describeBranch(branch).join(" "),
    style: `left: ${100 * left}%; width: ${100 * width}%; top: ${branch.depth * ROW_HEIGHT}px; ` +
      `background: var(--${fill})`,
    onclick: () => zoomFlame(branch),
    onpointermove: event => showTip(event, describeBranch(branch)),
    onpointerleave: hideTip,
  }, ...labelOf(branch, width));
  flame.boxes.push({branch, width, button});
}

function addBoxes(branch, left) {
  const width = branch.bytes / flame.zoomed.bytes;
  if (!(width >= NARROWEST)) return;
  addBox(branch, left, width, false);
  for (const child of childrenOf(branch)) {
    addBoxes(child, left);
    left += child.bytes / flame.zoomed.bytes;
  }
}

function drawFlame() {
  flame.boxes = [];
  for (let above = flame.zoomed.parent; above; above = above.parent) addBox(above, 0, 1, true);
  addBoxes(flame.zoomed, 0);

  // A long, thin tail would only push the rest of the page away. Zooming brings it back.
  const rowsOf = boxes => boxes.reduce((most, box) => Math.max(most, box.branch.depth + 1), 0);
  const rows = rowsOf(flame.boxes.filter(box => box.width >= NARROWEST_LABELLED)) + ROWS_PAST_LABELS;
  flame.boxes = flame.boxes.filter(box => box.branch.depth < rows);
  byId("flame").style.height = `${rowsOf(flame.boxes) * ROW_HEIGHT}px`;
  byId("flame").replaceChildren();
  for (const box of flame.boxes) byId("flame").append(box.button);

  const {means} = MEASURES.find(measure => measure.key === state.measure);
  const matching = matchingBytes(flame.root);
  byId("flame-status").textContent = `${sizeText(flame.root.bytes)} ${means}` +
    (byId("flame-search").value ? `, of which ${sizeText(matching)} match` : "") +
    ". Click a frame or press Enter to zoom; arrows move, and Escape goes back.";
}

function focusBranch(branch) {
  const target = flame.boxes.find(box => box.branch === branch);
  if (!target) return;
  for (const box of flame.boxes) box.button.tabIndex = box === target ? 0 : -1;
  target.button.focus();
}

function zoomFlame(branch) {
  flame.zoomed = branch;
  hideTip();
  drawFlame();
  focusBranch(branch);
}

function onFlameKey(event) {
  const {branch} = flame.boxes.find(box => box.button === event.target);
  const row = flame.boxes.map(box => box.branch).filter(other => other.depth === branch.depth);
  const moves = {
    ArrowUp: branch.parent,
    ArrowDown: childrenOf(branch).find(child => flame.boxes.some(box => box.branch === child)),
    ArrowLeft: row[row.indexOf(branch) - 1],
    ArrowRight: row[row.indexOf(branch) + 1],
  };
  if (event.key === "Escape") zoomFlame(flame.root);
  else if (event.key in moves) focusBranch(moves[event.key]);
  else return;
  event.preventDefault();
}

function growFlame() {
  const {view, measure} = state;
  const offered = MEASURES.filter(({key}) =>
    key === "moment" ? view.timeline : view.sites.some(row => row[key] !== 0));
  byId("stacks").hidden = offered.length === 0;
  showChoices(byId("measures"), offered, measure, key => change({measure: key}));
  const shares = measure === "moment" ? state.moment.shares
    : view.sites.map(row => ({site: row.item, bytes: row[measure]}));
  flame.root = flame.zoomed = callTree(shares,
    {allFrames: byId("all-frames").checked, sitesFirst: byId("sites-first").checked});
  drawFlame();
}

export function setUpFlame() {
  byId("flame").onkeydown = onFlameKey;
  byId("all-frames").onchange = byId("sites-first").onchange = growFlame;
  byId("flame-search").oninput = drawFlame;
  watch(["view", "measure", "moment"], growFlame);
}
