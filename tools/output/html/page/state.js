// What the reader has chosen, and who redraws when it changes.

export const state = {
  reading: null, // of the account
  view: null,
  theme: "light",
  width: 0, // of the page
  range: [0, 1], // of time, in nanoseconds
  addresses: null, // the map's range of bytes, or null for all
  moment: null, // see momentAt
  buffer: null, // stepped to on the map
  drag: null,
  measure: "bytes_at_peak",
  hiddenSeries: [],
};

const watchers = [];

export function watch(keys, redraw) {
  watchers.push({keys, redraw});
}

export function change(changes) {
  const changed = Object.keys(changes).filter(key => changes[key] !== state[key]);
  Object.assign(state, changes);
  for (const {keys, redraw} of watchers) if (keys.some(key => changed.includes(key))) redraw();
}
