// The keyboard: arrows among the choices in a `data-arrows`, and shortcuts for elements with a `data-key`.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let browsing = null; // the menu whose entries the up and down keys are going through

addEventListener("pointerdown", () => (browsing = null));

export const isBrowsing = (menu) => menu === browsing;

export function onKey(event) {
  const { key, target } = event;
  // Focus follows the game, so a held key would play move after move.
  if (event.repeat && key === "Enter") return event.preventDefault();
  browsing = target.matches("select") && (key === "ArrowUp" || key === "ArrowDown") ? target : null;
  // The table's own menus keep only the up and down keys.
  const typing = target.matches("select:not(.controls *), input:not([type=range])");
  if (event.ctrlKey || event.metaKey || event.altKey || typing || document.querySelector("dialog[open]"))
    return;
  if (key in ARROWS && target.matches("input")) return;
  const group = target.closest("[data-arrows]")?.dataset.arrows;
  const shortcut = document.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
  if (group && key in ARROWS) nearest(group, target, ARROWS[key])?.focus();
  else if (shortcut) shortcut.click();
  else return;
  event.preventDefault();
}

/** The group's button that lies nearest in a direction on the screen. Those in line come first. */
function nearest(group, from, [across, down]) {
  const start = from.getBoundingClientRect();
  const distance = (button) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    const [dx, dy] = [x - start.x + (width - start.width) / 2, y - start.y + (height - start.height) / 2];
    const [ahead, aside] = [dx * across + dy * down, Math.abs(dx * down + dy * across)];
    return width && ahead > (across ? start.width : start.height) / 2 ? ahead + 3 * aside : Infinity;
  };
  const buttons = [...document.querySelectorAll(`[data-arrows="${group}"] button`)];
  return buttons.filter((each) => distance(each) < Infinity).sort((a, b) => distance(a) - distance(b))[0];
}
