// Building the page. Strings only ever become text nodes, so users' text is never read as markup.

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "rect", "text"]);
const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit", "ontoggle"];

/** An element, from "tag.class.class", optional attributes, and children. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  // An absent child keeps its place, so that its siblings are matched up again by `patch`.
  element.append(...children.flat(Infinity).map((child) => (child === false ? "" : (child ?? ""))));
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "is") classes.push(...Object.keys(value).filter((key) => value[key]));
    else if (name === "style") element.style.cssText = value;
    else if (HANDLERS.includes(name) || name === "value") element[name] = value;
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.setAttribute("class", classes.join(" "));
  return element;
}

/** A button that does nothing unless `enabled`, yet stays within the keyboard's reach. */
export function button(selector, { enabled = true, onclick, ...attributes }, ...children) {
  const state = { "aria-disabled": enabled ? null : true, onclick: enabled ? onclick : null };
  return h(`button${selector}`, { type: "button", ...state, ...attributes }, ...children);
}

/** A drop-down list of `[value, label]` options. */
export function select(attributes, options, chosen, choose) {
  const value = String(options.findIndex(([option]) => option === chosen));
  const onchange = ({ target }) => choose(options[target.value][0], target);
  const items = options.map(([, label], index) => h("option", { value: index }, label));
  return h("select", { ...attributes, value, onchange }, items);
}

/**
 * Make an element's children match these, changing little, so that focus, scrolling and drags survive.
 * An element whose `data-news` changes is scrolled back to its top.
 */
export function patch(parent, children) {
  children.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) old.replaceWith(fresh);
    else if (old.nodeType === Node.ELEMENT_NODE) patchElement(old, fresh);
    else if (old.data !== fresh.data) old.data = fresh.data;
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function patchElement(old, fresh) {
  const value = fresh.value;
  const hasNews = old.dataset.news !== fresh.dataset.news;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
  if (old.matches("select, [type=range], [type=text]") && old.value !== value) old.value = value;
  if (hasNews) old.scrollTop = 0;
}

/** `Map.groupBy`, which older phones lack: the groups of items that have the same key. */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

export const range = (length) => Array.from({ length }, (_, index) => index);

export const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** A 24 by 24 picture in the text's colour, from a path to outline and a path to fill. */
export function icon(outline, solid = "") {
  const paths = [h("path.outline", { d: outline }), h("path.solid", { d: solid })];
  return h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, paths);
}

/** A player's number in a disc, which stands for them everywhere. */
export const badge = (seat) => h(`span.badge.seat-${seat}`, { "aria-hidden": true }, seat);

export function animate(element, keyframes, duration) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  element?.animate(keyframes, { duration, easing: "ease-in-out" });
}
