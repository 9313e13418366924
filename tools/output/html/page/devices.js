// A card for each process on each GPU: a bar of the whole device, and the owners.
import {byId, element, swatch} from "./dom.js";
import {counted, shareText, sizeText} from "./format.js";
import {inspection, report} from "./model.js";

const MOST_DEVICE_OWNERS = 12;
const DEVICE_KINDS = {
  tensors: ["tensors", "kind-buffers"],
  cuda_malloc: ["cudaMalloc", "kind-mappings"],
  idle: ["idle", "kind-idle"],
  unseen: ["not seen", "kind-kernel"],
};

function deviceRows({owners, unseen_bytes: unseen}) {
  const shown = owners.slice(0, MOST_DEVICE_OWNERS);
  for (const kind of Object.keys(DEVICE_KINDS)) {
    const rest = owners.slice(MOST_DEVICE_OWNERS).filter(owner => owner.kind === kind);
    const bytes = rest.reduce((sum, owner) => sum + owner.bytes, 0);
    if (bytes) shown.push({kind, bytes, name: rest.length === 1 ? rest[0].name : counted(rest.length, "other line")});
  }
  const name = "contexts, libraries with a runtime of their own, other programs";
  return unseen ? [...shown, {kind: "unseen", bytes: unseen, name}] : shown;
}

function deviceBar(device, lines) {
  const whole = Math.max(device.capacity_bytes, device.total_bytes + device.unseen_bytes);
  return element("div", {className: "device-bar"}, ...Object.entries(DEVICE_KINDS).map(([kind, [words, colour]]) => {
    const bytes = lines.filter(line => line.kind === kind).reduce((sum, line) => sum + line.bytes, 0);
    return element("span", {
      title: `${words}: ${sizeText(bytes)}`, style: `width: ${100 * bytes / whole}%; background: var(--${colour})`,
    });
  }));
}

function deviceLine(device, {kind, name, type, bytes}) {
  const [words, colour] = DEVICE_KINDS[kind];
  return element("tr", {},
    element("td", {className: "text", title: name}, swatch(colour), name,
      element("small", {}, [words, type].filter(Boolean).join(" · "))),
    element("td", {}, kind === "unseen" && "~", sizeText(bytes)),
    element("td", {}, kind !== "unseen" && shareText(bytes, device.total_bytes)));
}

function deviceSummary(device) {
  const of = device.capacity_bytes ? ` of ${sizeText(device.capacity_bytes)}` : "";
  const forecast = device.expandable_reserved_bytes;
  const expandable = forecast ? `; with expandable_segments, ~${sizeText(forecast)}` : "";
  const total = `${sizeText(device.total_bytes)}${of}${inspection ? "" : " at most"}.`;
  return [
    device.pid ? total : "tarn sees no allocation here.",
    device.reserved_bytes && `PyTorch: ${sizeText(device.allocated_bytes)} allocated, ` +
      `${sizeText(device.reserved_bytes)} reserved${expandable}.`,
    device.failures && `${counted(device.failures, "allocation")} failed.`,
  ].filter(Boolean).join(" ");
}

export function showDevices() {
  byId("account").before(...report.devices.map(device => {
    const lines = deviceRows(device);
    const name = device.pid ? `GPU ${device.device}` : "GPU";
    return element("section", {className: "card device", "aria-label": name},
      element("h2", {}, name, " ",
        element("small", {}, [device.pid && `pid ${device.pid}`, device.bus].filter(Boolean).join(" · "))),
      element("p", {}, deviceSummary(device)),
      deviceBar(device, lines),
      element("table", {}, element("tbody", {}, ...lines.map(line => deviceLine(device, line)))));
  }));
}
