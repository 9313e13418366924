// Merges the stacks of sites into the tree that a flame graph draws.
import {baseName} from "./format.js";
import {stackOf} from "./model.js";

function isInterpreter(frame) {
  return /^(lib)?python[0-9.]*(\.so.*)?$/.test(baseName(frame.module));
}

// The frames that tell sites apart, outermost first: the lines of Python if there are any, and
// else the named functions that are no wrappers.
function tellingFrames(site) {
  const stack = stackOf(site);
  const named = stack.filter(frame =>
    !frame.isPython && !frame.isWrapper && !frame.isUnnamed && !isInterpreter(frame));
  const python = stack.filter(frame => frame.isPython && !frame.file.startsWith("<frozen "));
  const frames = python.length !== 0 ? [...named.slice(0, 1), ...python] : named;
  return (frames.includes(site.frame) ? frames : [site.frame, ...frames]).reverse();
}

function pathOf(site, {allFrames, sitesFirst}) {
  site.telling = site.telling || tellingFrames(site);
  const path = allFrames ? [...stackOf(site)].reverse() : site.telling;
  return sitesFirst ? path.slice(0, path.lastIndexOf(site.frame) + 1).reverse() : path;
}

function branch(frame, parent) {
  return {frame, parent, depth: parent ? parent.depth + 1 : 0, bytes: 0, children: new Map()};
}

// Each share is a site and its bytes. A branch's `colour` is set if a site is named after it.
export function callTree(shares, options) {
  const root = branch({name: "all", place: ""}, null);
  for (const {site, bytes} of shares) {
    if (bytes <= 0) continue;
    let at = root;
    at.bytes += bytes;
    for (const frame of pathOf(site, options)) {
      const key = frame.isPython ? `${frame.name}\n${frame.file}\n${frame.line}` : frame.name;
      if (!at.children.has(key)) at.children.set(key, branch(frame, at));
      at = at.children.get(key);
      at.bytes += bytes;
      if (frame === site.frame && site.namesakes.colour !== "site-0") at.colour = site.namesakes.colour;
    }
  }
  return root;
}

export function childrenOf(parent) {
  return [...parent.children.values()].sort((a, b) => b.bytes - a.bytes);
}
