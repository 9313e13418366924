// The owners of all memory at the chosen reading: an icicle, and lists of the largest and the growing.
import {account, amountText, coverageText, errorText, leavesOf, ownerName, ownerTree} from "./account_model.js";
import {setUpAccountTimeline} from "./account_timeline.js";
import {byId, element, swatch} from "./dom.js";
import {durationText, shareText, sizeText} from "./format.js";
import {drawIcicle, makeIcicle, zoomIcicle} from "./icicle.js";
import {inspection} from "./model.js";
import {change, state, watch} from "./state.js";

const MOST_LISTED = 6;

const ownerIcicle = makeIcicle(byId("account-tree"), {
  rowHeight: 38,
  describe: describeOwners,
  label: branch => [element("span", {}, growthMark(branch), branch.label), element("small", {}, amountText(branch))],
  fill: ({kind}) => kind ? kind.colour : "frame",
  drawn: showLargest,
});

function growthMark({isGrowing}) {
  return isGrowing && "▲ ";
}

function growthText(owner) {
  const share = account.afterGrowth.shares.find(other => other.owner === owner);
  return amountText({bytes: owner.growth, error: share ? share.error : 0});
}

function describeOwners(branch) {
  const {site, type} = branch.owner || {};
  return [
    branch.name,
    site && site.frame.file && `${site.frame.file}:${site.frame.line || "?"}`,
    type,
    `${amountText(branch)}${errorText(branch)}, ${shareText(branch.bytes, state.reading.total)}`,
    branch.isGrowing && (branch.owner
      ? `grew by ${growthText(branch.owner)} in ${durationText(account.growthTime)}` : "holds a growing owner"),
  ];
}

function ownerItem(owner, amount, onclick) {
  return element("li", {}, element("button", {type: "button", title: owner.name, onclick},
    ...amount, swatch(owner.kind.colour),
    element("span", {}, growthMark({isGrowing: account.growing.includes(owner)}), ownerName(owner)),
    element("small", {}, kindAndPart(owner))));
}

function kindAndPart({kind, part}) {
  return kind.name + (part && !part.isPath ? `, ${part.name}` : "");
}

function showLargest() {
  const {zoomed} = ownerIcicle;
  const leaves = leavesOf(zoomed).filter(leaf => leaf.owner).sort((a, b) => b.bytes - a.bytes);
  byId("largest-title").textContent = `Largest owners${zoomed.parent && !zoomed.owner ? ` in ${zoomed.label}` : ""}`;
  byId("largest").parentNode.hidden = leaves.length === 0;
  byId("largest").replaceChildren(...leaves.slice(0, MOST_LISTED).map(leaf =>
    ownerItem(leaf.owner, [element("b", {}, amountText(leaf)), element("small", {className: "error"}, errorText(leaf))],
      () => zoomIcicle(ownerIcicle, leaf))));
}

function showGrown(owner) {
  change({reading: account.afterGrowth});
  zoomIcicle(ownerIcicle, leavesOf(ownerIcicle.root).find(leaf => leaf.owner === owner) || ownerIcicle.root);
}

function showGrowing() {
  byId("growing").parentNode.hidden = account.growing.length === 0;
  byId("growing-title").textContent =
    `Growth in the ${durationText(account.growthTime)} up to ${durationText(account.afterGrowth.time)}`;
  byId("growing").append(...account.growing.slice(0, MOST_LISTED).map(owner =>
    ownerItem(owner, [element("b", {}, growthText(owner))], () => showGrown(owner))));
}

// The branch of another reading's tree that stands for the same, or else the nearest above it.
function counterpart(root, branch) {
  if (!branch || !branch.parent) return root;
  const above = counterpart(root, branch.parent);
  const [key] = [...branch.parent.children].find(([, child]) => child === branch);
  return above.children.get(key) || above;
}

function showReading() {
  const {reading} = state;
  const {limit, scope, peak} = account;
  byId("account-covers").textContent = coverageText(reading);
  byId("account-readout").textContent =
    (inspection ? "" : `After ${durationText(reading.time)}${reading === peak ? ", at the peak" : ""}: `) +
    sizeText(reading.total) +
    (limit !== 0 ? `, ${shareText(reading.total, limit)} of the limit of ${sizeText(limit)}` : "") +
    (scope === "sample" ? ". The recording has no readings, which tarn record takes, so no owner has a site." : "");
  ownerIcicle.root = ownerTree(reading);
  drawIcicle(ownerIcicle, counterpart(ownerIcicle.root, ownerIcicle.zoomed));
}

export function setUpAccount() {
  if (!account) {
    byId("account").replaceChildren(element("p", {className: "hint"},
      "The recording has no readings, which tarn record takes, so the page cannot account for all memory."));
    return;
  }
  setUpAccountTimeline();
  showGrowing();
  watch(["reading"], showReading);
  change({reading: account.peak});
}
