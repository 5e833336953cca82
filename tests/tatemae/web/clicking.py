"""Playing through the page, as a person would."""

import json

DUE = "#result, #next-year, #placing, #guessing, #betting, #picking, #question"
SMALL, UPRIGHT, SIDEWAYS = ({"width": x, "height": y} for x, y in [(375, 553), (390, 720), (720, 390)])
TO_THE_STORY = "document.querySelector('.side').scrollTop = 1e5"
# What is wrong with the screen: parts that are missing, off it or covered, and small or tagged names.
FAULTS = """(selectors) => {
  const faults = [];
  for (const selector of selectors) {
    const elements = [...document.querySelectorAll(selector)];
    if (!elements.length) faults.push(`no ${selector}`);
    for (const element of elements) {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const hits = [top + 3, bottom - 3].map((y) => document.elementFromPoint((left + right) / 2, y));
      const isClear = (hit) => element.contains(hit) || hit?.closest(".odds, .hearts, .label");
      if (left < 0 || right > innerWidth || !hits.every(isClear)) faults.push(`${selector} ${element.id}`);
    }
  }
  for (const name of document.querySelectorAll(".stage .face > span"))
    if (parseFloat(getComputedStyle(name).fontSize) < 10) faults.push(`small: ${name.textContent}`);
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;  // a line is taller than its letters
  const tags = [...document.querySelectorAll(".tag, .odds, .label")].map((t) => t.getBoundingClientRect());
  const names = ".player h2, .face > span, .heading > *, .side button > span";
  for (const name of document.querySelectorAll(names)) {
    const text = document.createRange();
    text.selectNodeContents(name);
    if (!name.matches(".odds, .heading") && tags.some((tag) => overlap(tag, text.getBoundingClientRect())))
      faults.push(`tagged: ${name.textContent}`);
  }
  return scrollY || document.documentElement.scrollWidth > innerWidth ? [...faults, "scrolled"] : faults;
}"""


def due(page):
    """Wait until the page wants something of the person, and say what."""
    return page.wait_for_selector(DUE).get_attribute("id")


def events_shown(page):
    return int(page.get_attribute("#table", "data-at"))


def sit_down(page, game, players, seat):
    """From the lobby, start a game against champions. A seat of None watches."""
    for choice in (
        f"#game-{game}",
        f"#players-{players}",
        f"#seat-{'null' if seat is None else seat}",
        "#start",
    ):
        page.click(choice)
    page.wait_for_selector("#table")


def open_file(page, content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    page.set_input_files(
        "#record-file", {"name": "game.json", "mimeType": "application/json", "buffer": content}
    )
    page.click("#open-record")


def prepare(page, decision):
    """Make the choices that lead to a legal move, and return the control that sends it."""
    if decision in ("placing", "picking"):
        page.click("#card-0")
        return ".desk.open" if decision == "placing" else "#play"
    if decision == "guessing" and page.get_attribute("#pass", "aria-disabled"):
        page.click(".targets button")
        page.click("#club-art")
        return "#guess"
    return {"guessing": "#pass", "betting": "#bet-1", "next-year": "#next-year"}[decision]


def answer_questions(page):
    """Give the first answer to each question of a study, at the first chance offered."""
    while due(page) == "question":
        page.click("#question .answers button")
        page.click("#question .chance")


def advance(page, act):
    """Do something that moves the game on, and wait until it has."""
    before = events_shown(page)
    act()
    page.wait_for_selector(f'#table:not([data-at="{before}"])')


# WebDriver BiDi cannot number a click, so the second one is made in the page.
SECOND_CLICK = """([x, y]) => document.elementFromPoint(x, y).dispatchEvent(
  new MouseEvent("click", { bubbles: true, cancelable: true, detail: 2, clientX: x, clientY: y }))"""


def double_click(page, selector, changed):
    """The worst double click: `changed()` waits for the first click to take effect before the second."""
    control = page.locator(selector).first
    box = control.bounding_box()
    control.click()
    changed()
    page.evaluate(SECOND_CLICK, [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def play_to_the_end(page, check=lambda decision: None):
    """Returns each decision that came up. `check` is called as each is due."""
    decisions = []
    while (decision := due(page)) != "result":
        decisions.append(decision)
        check(decision)
        if decision == "question":
            answer_questions(page)
        else:
            advance(page, page.locator(prepare(page, decision)).first.click)
    return decisions
