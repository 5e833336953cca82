// What the page keeps between visits. Where site data is blocked, the tab's history keeps it instead, so it
// outlasts a reload but not the tab.

const inTab = history.state ?? {};
const keepInTab = () => history.replaceState(inTab, "");

addEventListener("hashchange", keepInTab); // each address has its own place in the history

export function recall(name) {
  try {
    return inTab[name] ?? localStorage.getItem(name);
  } catch {
    return null;
  }
}

export function keep(name, value) {
  try {
    localStorage.setItem(name, value);
  } catch {
    inTab[name] = String(value);
    keepInTab();
  }
}

/** Change the address without leaving the screen. */
export const rewriteAddress = (address) => history.replaceState(inTab, "", `#${address}`);
