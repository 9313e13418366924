// Makes elements. Text only ever enters the page as text nodes, never as markup.

export function byId(id) {
  return document.getElementById(id);
}

// Properties named aria-* or role become attributes. Children that are no text or node are dropped.
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key === "role" || key.startsWith("aria-")) made.setAttribute(key, value);
    else made[key] = value;
  }
  made.append(...children.filter(Boolean));
  return made;
}

export function swatch(colour) {
  return element("span", {className: "swatch", style: `background: var(--${colour})`});
}

// Fills a group with one button per choice, keeping the focus if it was within.
export function showChoices(group, choices, chosen, choose) {
  const focused = group.contains(document.activeElement) && document.activeElement.value;
  group.replaceChildren(...choices.map(({key, label}) => element("button", {
    type: "button", value: key, "aria-pressed": key === chosen, onclick: () => choose(key),
  }, label)));
  for (const button of group.children) if (button.value === focused) button.focus();
}

// Each line is a text, or a list of children.
export function showTip(event, lines) {
  const tip = byId("tip");
  tip.replaceChildren(...lines.filter(Boolean).map(line => element("div", {}, ...[line].flat())));
  tip.hidden = false;
  tip.style.left = "0";
  const place = (at, size, room) => Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size);
  tip.style.top = `${place(event.clientY, tip.offsetHeight, innerHeight)}px`;
  tip.style.left = `${place(event.clientX, tip.offsetWidth, innerWidth - 20)}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
}
