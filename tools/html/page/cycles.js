// The cycles of a process, for the timeline and as a table.

export function cyclesOf() {
  return [];
}

export function cyclesTable() {
  return null;
}
