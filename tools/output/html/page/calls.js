// Merges the stacks of sites into the tree that a flame graph draws.
import {childOf, newBranch} from "./icicle.js";
import {isTellingNative, plainFrame} from "./model.js";

const CALL_MACHINERY = ["_call_impl", "_wrapped_call_impl", "decorate_context"];

// The frames that tell sites apart, outermost first: the lines of Python with what the last one
// called, or else the named functions that are no wrappers.
function tellingFrames({stack, frame: named, kernel, operator}) {
  if (!named.isPython) return stack.filter(frame => frame === named || isTellingNative(frame)).reverse();
  const lines = stack.filter(frame => frame === named ||
    (frame.isPython && !frame.file.startsWith("<") && !CALL_MACHINERY.includes(frame.name)));
  return [kernel, operator && plainFrame(operator), ...lines].filter(Boolean).reverse();
}

// The frame that has the site's colour.
function tipOf(site) {
  return site.kernel || site.frame;
}

function pathOf(site, {allFrames, sitesFirst}) {
  site.telling = site.telling || tellingFrames(site);
  const path = allFrames ? [...site.stack].reverse() : site.telling;
  return sitesFirst ? path.slice(0, path.lastIndexOf(tipOf(site)) + 1).reverse() : path;
}

// Each share is a site and its bytes. A branch's `colour` is set if a site is named after it.
export function callTree(shares, options) {
  const root = newBranch(null, {frame: {name: "all", place: ""}});
  for (const {site, bytes} of shares) {
    if (bytes <= 0) continue;
    let at = root;
    at.bytes += bytes;
    for (const frame of pathOf(site, options)) {
      const key = frame.isPython ? `${frame.name}\n${frame.file}\n${frame.line}` : frame.name;
      at = childOf(at, key, {frame});
      at.bytes += bytes;
      if (frame === tipOf(site) && site.namesakes.colour !== "site-0") at.colour = site.namesakes.colour;
    }
  }
  return root;
}
