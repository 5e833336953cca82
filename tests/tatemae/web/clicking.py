"""Playing through the page, as a person would."""

DUE = "#result, #next-year, #placing, #guessing, #betting, #picking, #question"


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
