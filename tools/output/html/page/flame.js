// The flame graph of the big buffers.
import {callTree} from "./calls.js";
import {byId, element, showChoices} from "./dom.js";
import {baseName, lastName, shareText, sizeText} from "./format.js";
import {drawIcicle, makeIcicle} from "./icicle.js";
import {change, state, watch} from "./state.js";

const CHARACTERS_ACROSS = 170;

const MEASURES = [
  {key: "bytes_at_peak", label: "At the peak", means: "live at the peak"},
  {key: "moment", label: "At the chosen moment", means: "live at the chosen moment"},
  {key: "requested_bytes", label: "Allocated", means: "allocated in all"},
  {key: "live_bytes", label: "Never freed", means: "live at the end"},
  {key: "spilled_bytes", label: "Spills", means: "spilled"},
];

const flame = makeIcicle(byId("flame"), {
  rowHeight: 23,
  describe: describeBranch,
  label: labelOf,
  fill: branch => isMatch(branch) ? "match" : branch.colour || (branch.frame.isPython ? "python" : "frame"),
  drawn: showFlameStatus,
});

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
  return [frame.name.length > width * CHARACTERS_ACROSS ? lastName(frame.name) : frame.name,
    element("small", {}, frame.isPython && `${frame.place} · `, sizeText(bytes))];
}

function showFlameStatus() {
  const {means} = MEASURES.find(measure => measure.key === state.measure);
  const matching = matchingBytes(flame.root);
  byId("flame-status").textContent = `${sizeText(flame.root.bytes)} ${means}` +
    (byId("flame-search").value ? `, of which ${sizeText(matching)} match` : "") +
    ". Click a frame or press Enter to zoom; arrows move, and Escape goes back.";
}

function growFlame() {
  const {view, measure} = state;
  const offered = MEASURES.filter(({key}) =>
    key === "moment" ? view.timeline : view.sites.some(row => row[key] !== 0));
  byId("stacks").hidden = offered.length === 0;
  showChoices(byId("measures"), offered, measure, key => change({measure: key}));
  const shares = measure === "moment" ? state.moment.shares
    : view.sites.map(row => ({site: row.item, bytes: row[measure]}));
  flame.root = callTree(shares,
    {allFrames: byId("all-frames").checked, sitesFirst: byId("sites-first").checked});
  drawIcicle(flame, flame.root);
}

export function setUpFlame() {
  byId("all-frames").onchange = byId("sites-first").onchange = growFlame;
  byId("flame-search").oninput = () => drawIcicle(flame);
  watch(["view", "measure", "moment"], growFlame);
}
