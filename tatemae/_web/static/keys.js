// The keyboard: arrows within groups of choices, and shortcuts for elements that have a `data-key`.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function onKey(event) {
  // Focus follows the game, so a held key would play move after move.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const typing = event.target.matches("select, input:not([type=range])");
  if (event.ctrlKey || event.metaKey || event.altKey || typing || document.querySelector("dialog[open]"))
    return;
  if (event.key in ARROWS && event.target.matches("input")) return;
  const group = event.target.closest("[data-columns]");
  const shortcut = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (group && event.key in ARROWS) moveWithin(group, event.target, ARROWS[event.key]);
  else if (shortcut) shortcut.click();
  else return;
  event.preventDefault();
}

function moveWithin(group, from, [across, down]) {
  const buttons = [...group.querySelectorAll("button")];
  const columns = Number(group.dataset.columns) || 1;
  buttons[buttons.indexOf(from) + across + down * columns]?.focus();
}
