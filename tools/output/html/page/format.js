// Numbers and names as people read them, in the words of the text report.

function threeFigures(value) {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

function scaled(value, step, units, digits) {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  return `${unit === 0 ? Math.round(value) : digits(value)} ${units[unit]}`;
}

export function sizeText(bytes, digits = threeFigures) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"], digits);
}

export function durationText(nanoseconds) {
  const hours = nanoseconds / 3600e9;
  if (hours >= 2) return hours >= 48 ? `${threeFigures(hours / 24)} days` : `${threeFigures(hours)} h`;
  return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"], threeFigures);
}

// The unit for times that lie `step` apart, as its nanoseconds and its name.
export function timeUnit(step) {
  return step >= 12 * 3600e9 ? [24 * 3600e9, "days"] : step >= 1800e9 ? [3600e9, "h"] : [1e9, "s"];
}

// A point in time, with just the digits that tell it from one `step` further on.
export function timeText(nanoseconds, step) {
  const [unit, name] = nanoseconds >= 1e9 || step >= 1e8 ? timeUnit(step) : [1e6, "ms"];
  const digits = Math.max(0, Math.ceil(Math.log10(unit / Math.max(step, 1)) - 1e-9));
  return `${(nanoseconds / unit).toFixed(digits)} ${name}`;
}

export function countText(count) {
  return count.toLocaleString("en-US");
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${countText(count)} ${count === 1 ? noun : plural}`;
}

export function shareText(part, whole) {
  const percent = 100 * part / (whole || 1);
  return percent > 0 && percent < 1 ? "<1%" : `${Math.round(percent)}%`;
}

export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

// Each item offers names from the shortest to the fullest, and gets the first that no other has at
// that length. Those that stay alike are numbered.
export function distinctNames(offers) {
  const nameAt = (names, length) => names[Math.min(length, names.length - 1)];
  const chosen = offers.map(() => null);
  const taken = new Set();
  const longest = offers.reduce((most, names) => Math.max(most, names.length), 0);
  for (let length = 0; length < longest; length++) {
    const counts = new Map();
    for (const names of offers) counts.set(nameAt(names, length), (counts.get(nameAt(names, length)) || 0) + 1);
    offers.forEach((names, index) => {
      const name = nameAt(names, length);
      if (chosen[index] === null && counts.get(name) === 1 && !taken.has(name)) taken.add(chosen[index] = name);
    });
  }
  return chosen.map((name, index) => {
    for (let number = 1; name === null; number++) {
      const numbered = `${offers[index][0]} #${number}`;
      if (!taken.has(numbered)) taken.add(name = numbered);
    }
    return name;
  });
}

// "c", "b/c" and "a/b/c".
export function pathEndings(path) {
  const parts = path.split("/");
  return parts.map((_, index) => parts.slice(-1 - index).join("/"));
}

export function lastName(name) {
  return name.split("::").pop();
}

export function commandText(process) {
  return process.command.map((word, index) => index === 0 ? baseName(word) : word).join(" ") || "?";
}

// Spells out the characters that would be invisible, or would reorder the text around them.
export function visible(text) {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, character =>
    Array.from(new TextEncoder().encode(character),
      byte => `\\x${byte.toString(16).padStart(2, "0")}`).join(""));
}
