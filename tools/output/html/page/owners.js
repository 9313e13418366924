// The table of the account's owners at the chosen reading.
import {account, coverageText, isEstimate, ownerName} from "./account_model.js";
import {element, swatch} from "./dom.js";
import {durationText, sizeText} from "./format.js";
import {state} from "./state.js";
import {numberColumn} from "./table.js";
import {stackList} from "./tables.js";

function ownerDetail({owner: {name, type, site}}) {
  return site ? [type && `Its largest type is ${type}. `, "Of its stacks, this one held the most:", stackList(site)]
    : [name];
}

export function ownersTable() {
  return account && account.scope !== "sample" && {
    rows: state.reading.shares.map(share => ({...share, growth: share.owner.growth})),
    columns: [
      {
        label: "Owner",
        value: ({owner}) => owner.name,
        cell: ({owner}) => [swatch(owner.kind.colour), ownerName(owner), element("small", {},
          [owner.kind.name, owner.part && ownerName(owner.part)].filter(Boolean).join(" · "))],
      },
      {...numberColumn("Bytes", "bytes", sizeText), mark: row => isEstimate(row) && "~"},
      numberColumn("Error", "error", error => error !== 0 ? `± ${sizeText(error)}` : "exact"),
      numberColumn("Growth", "growth", sizeText),
    ],
    sort: 1,
    detail: ownerDetail,
    words: ({owner: {kind, part, site}}) => [kind.name, part ? part.name : "",
      ...(site ? site.stack : []).map(frame => `${frame.name} ${frame.place}`)].join(" "),
    covers: coverageText(state.reading),
    note: `At the reading after ${durationText(state.reading.time)}. A row opens to its stack.`,
  };
}
