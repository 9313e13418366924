// Unpacks the account that account.c wrote, and makes the tree of a reading's owners.
import {baseName, counted, distinctNames, pathEndings, sizeText} from "./format.js";
import {childOf, newBranch} from "./icicle.js";
import {packedAccount, rows, sites} from "./model.js";

// What lies between an owner and its kind: its group, or else the source file or library of its site.
function partOf(group, site) {
  if (group) return {name: group};
  const path = site && (site.frame.file || site.frame.module);
  return path ? {name: path, isPath: true} : null;
}

function unpackAccount(packed) {
  const kinds = [...packed.kinds, ["unexplained", "unexplained"]]
    .map(([key, name], number) => ({key, name, number, colour: `kind-${key}`}));
  const owners = packed.owners.map(([name, group, type, kind, number, growth]) => {
    const site = number !== 0 ? sites[number] : null;
    return {name, type, growth, site, kind: kinds[kind], part: partOf(group, site), isPath: !site && name[0] === "/"};
  });
  const readings = packed.points.map(point => ({...point,
    shares: rows(point.shares, 3).map(([owner, bytes, error]) => ({owner: owners[owner], bytes, error}))}));
  const peak = readings.find(reading => reading.is_peak);
  return {
    scope: packed.scope, limit: packed.limit, growthTime: packed.growth_to - packed.growth_from,
    kinds, readings, peak,
    afterGrowth: readings.find(reading => reading.time >= packed.growth_to),
    // As in the text report. The kernel takes page cache back when it needs the room.
    growing: owners.filter(owner => owner.growth > peak.total / 100 && owner.kind.key !== "page_cache")
      .sort((a, b) => b.growth - a.growth),
  };
}

export const account = packedAccount && unpackAccount(packedAccount);

export function coverageText({pids, process_count: count}) {
  if (account.scope === "sample") return "the RSS of the largest process alone";
  const listed = count === 0 ? "" : ` (${pids.join(", ")}${count > pids.length ? ", …" : ""})`;
  return (account.scope === "container" ? "the container's charge, with " : "the PSS of ") +
    counted(count, "process", "processes") + listed;
}

// A sum that is mostly exact is not called an estimate.
export function isEstimate({bytes, error}) {
  return error > bytes / 100;
}

export function amountText(amount) {
  return (isEstimate(amount) ? "~" : "") + sizeText(amount.bytes);
}

export function errorText(amount) {
  return isEstimate(amount) ? ` ± ${sizeText(amount.error)}` : "";
}

export function ownerName({name, isPath}) {
  return isPath ? baseName(name) : name;
}

// Siblings get as much of their paths as tells them apart.
function nameChildren(parent) {
  const children = [...parent.children.values()];
  distinctNames(children.map(({name, isPath}) => isPath ? pathEndings(name) : [name]))
    .forEach((label, index) => Object.assign(children[index], {label}));
  children.forEach(nameChildren);
}

// The kernel's total is exact. Below it, errors add up as independent ones do.
function addShare(leaf, {bytes, error}, isGrowing) {
  for (let at = leaf; at.parent; at = at.parent) {
    at.bytes += bytes;
    at.error = Math.hypot(at.error || 0, error);
    at.isGrowing = at.isGrowing || isGrowing;
  }
}

// The container, its kinds, their parts and the owners. Each branch has a name, and a shorter label.
export function ownerTree(reading) {
  if (reading.tree) return reading.tree;
  const name = {container: "container", processes: "processes", sample: "process"}[account.scope];
  const root = Object.assign(newBranch(null, {name, label: name, error: 0}), {bytes: reading.total});
  const branchOf = kind => childOf(root, kind, {name: kind.name, kind});
  for (const share of reading.shares) {
    const {owner} = share;
    const {kind, part} = owner;
    const above = part ? childOf(branchOf(kind), part.name, {...part, kind}) : branchOf(kind);
    addShare(childOf(above, owner, {name: owner.name, isPath: owner.isPath, kind, owner}), share,
      account.growing.includes(owner));
  }
  for (const kind of account.kinds.filter(({number}) => reading.kinds[number] !== 0)) {
    const branch = branchOf(kind);
    const rest = {bytes: reading.kinds[kind.number] - branch.bytes, error: 0};
    if (rest.bytes === 0) continue;
    const others = reading.is_history ? "(before the window)" : "(smaller owners)";
    addShare(kind.key === "unexplained" ? branch : childOf(branch, null, {name: others, kind}), rest);
  }
  nameChildren(root);
  return reading.tree = root;
}

export function leavesOf(branch) {
  return branch.children.size === 0 ? [branch] : [...branch.children.values()].flatMap(leavesOf);
}
