"""Measures how soon a champion's reply is drawn after a click, at the default speed, with four players.

In Sit Near You the reply is the next player's card. In Sasanqua it is the reveal of all three rivals' picks.
"""

import statistics
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests" / "tatemae" / "web"))  # it plays as the tests do

from browser import launch
from clicking import advance, due, prepare, sit_down

REPLIES = 40
EVENTS_TO_REPLY = {"sit_near_you": 2, "sasanqua": 4}
# Resolves to milliseconds, or to null if the next decision is the person's own.
STOPWATCH = """(events) => {
  const table = document.getElementById("table"), from = Number(table.dataset.at);
  window.reply = new Promise((resolve) => addEventListener("click", ({ timeStamp }) => {
    new MutationObserver((_, observer) => {
      const replied = table.dataset.at >= from + events;
      if (!replied && !table.querySelector(".action, .result")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(replied ? performance.now() - timeStamp : null)));
    }).observe(table, { attributeFilter: ["data-at"] });
  }, { once: true, capture: true }));
}"""


def reply_times(page, url, game):
    while True:
        page.goto(url)
        sit_down(page, game, players=4, seat=0)
        while (decision := due(page)) != "result":
            control = page.locator(prepare(page, decision)).first
            if decision in ("next-year", "betting"):  # a bet's answer is left up to be read
                advance(page, control.click)
                continue
            page.select_option("#pace", label="Normal")
            page.evaluate(STOPWATCH, EVENTS_TO_REPLY[game])
            advance(page, control.click)
            if milliseconds := page.evaluate("window.reply"):
                yield milliseconds
            page.select_option("#pace", label="Instant")


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        options = ["--no-browser", "--port", "0", "--seed", "0", "--games-dir", folder]
        command = [sys.executable, "-m", "tatemae", "play", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = next(line for line in server.stdout if "http://" in line).split()[-1]
                page = launch(playwright, "chromium").new_page(locale="en")
                for game in EVENTS_TO_REPLY:
                    times = list(islice(reply_times(page, url, game), REPLIES))
                    print(f"{game}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
