// The table of a process's cycles.
import {byId, element} from "./dom.js";
import {countText, durationText, sizeText, timeText} from "./format.js";
import {highestWithin, momentAt} from "./history.js";
import {chooseMoment, showRange} from "./navigation.js";
import {state} from "./state.js";
import {numberColumn} from "./table.js";

export const CYCLE_SOURCES = {
  repetition: "found by repetition",
  calls: "calls of the model",
  server: "over HTTP",
  adapter: "calls of the runtime",
  marks: "marked by the program",
};

function showCycle({start, end}) {
  const {timeline} = state.view;
  const margin = (end - start) / 10;
  showRange(start - margin, end + margin);
  chooseMoment(momentAt(timeline, highestWithin(timeline, start, end)));
  byId("timeline").focus();
}

export function cyclesTable() {
  const {timeline, totals} = state.view;
  const remark = cycle => [cycle.isWarmUp && "warm-up", cycle.label].filter(Boolean).join(" · ");
  return timeline && {
    rows: timeline.cycles,
    columns: [
      {
        label: "Request",
        value: cycle => `${cycle.number} ${remark(cycle)}`,
        order: cycle => cycle.number,
        cell: cycle => [countText(cycle.number), element("small", {}, remark(cycle))],
      },
      numberColumn("Start", "start", time => timeText(time, 1e6)),
      numberColumn("Duration", "duration_ns", durationText),
      numberColumn("Live before", "liveBefore", sizeText),
      numberColumn("Peak", "peak_live_bytes", sizeText),
      numberColumn("Allocated", "requested_bytes", sizeText),
      numberColumn("Allocations", "gets", countText),
      numberColumn("Growths", "growths", countText),
      numberColumn("Spills", "spills", countText),
    ],
    sort: 0,
    ascending: true,
    activate: showCycle,
    note: "A row zooms the timeline to its request. " + (timeline.cycles.length < totals.cycles.count
      ? `These are the first of ${countText(totals.cycles.count)}.` : ""),
  };
}
