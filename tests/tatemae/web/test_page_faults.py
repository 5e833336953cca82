"""What the page must survive: lost connections, blocked storage, changes from elsewhere and double clicks."""

import pytest
from playwright.sync_api import expect

from tatemae.web import server
from tests.envs.helpers import Table, random_record
from tests.tatemae.web.clicking import (
    advance,
    double_click,
    due,
    open_file,
    prepare,
    sit_down,
)
from tests.tatemae.web.helpers import HOST_KEY, LOCAL, app_for, client_at, serving, start

pytestmark = pytest.mark.slow


LOSE_THE_NEXT_ANSWER = """() => {
  const { fetch } = window;
  window.fetch = async (...request) => {
    window.fetch = fetch;
    await fetch(...request);
    window.lost = true;
    throw new TypeError("Failed to fetch");
  };
}"""


def test_a_lost_answer_and_a_restart_leave_no_false_message(visit, tmp_path):
    with server.listen("127.0.0.1", 0) as listener, serving(app_for(tmp_path), listener) as url:
        page = visit(url)
        sit_down(page, "sasanqua", 2, seat=0)
        page.route_web_socket("**/live", lambda socket: None)
        page.reload()
        play = prepare(page, due(page))
        page.evaluate(LOSE_THE_NEXT_ANSWER)
        page.click(play)
        page.wait_for_function("() => window.lost")
        advance(page, page.locator("#play").click)
        expect(page.locator("#toast")).to_be_empty()
        page = visit(page.url)
        due(page)
    expect(page.locator("#toast")).to_contain_text("does not answer")
    with (
        server.listen("127.0.0.1", int(url.split(":")[2].strip("/"))) as again,
        serving(app_for(tmp_path), again),
    ):
        expect(page.locator("#toast")).to_be_empty()
        advance(page, page.locator(prepare(page, due(page))).click)


STALL_THE_NEXT_MOVE = """() => {
  const { fetch } = window;
  window.fetch = (path, options) => {
    if (!path.endsWith("/move")) return fetch(path, options);
    window.fetch = fetch;
    window.stalled = true;
    return new Promise((_, reject) => options.signal.addEventListener("abort", reject));
  };
}"""


@pytest.mark.firefox
def test_a_connection_that_dies_in_silence_is_replaced(visit, url):
    sockets, page = [], visit(url)
    sit_down(page, "sasanqua", 2, seat=0)
    due(page)
    page.route_web_socket(
        "**/live", lambda socket: socket.connect_to_server() if sockets else sockets.append(0)
    )
    page.clock.install(time=0)
    page.reload()
    page.evaluate(STALL_THE_NEXT_MOVE)
    page.click(prepare(page, due(page)))
    page.wait_for_function("() => window.stalled")
    other = visit(page.url)
    advance(other, other.locator(prepare(other, due(other))).click)
    page.clock.fast_forward(30_000)
    page.wait_for_selector('#table[data-at="3"] #picking')
    advance(page, page.locator(prepare(page, "picking")).click)
    expect(page.locator("#toast")).to_be_empty()


BLOCK_SITE_DATA = """for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });"""


@pytest.mark.firefox
def test_with_site_data_blocked_the_hosts_key_and_the_language_outlast_a_reload(visit, tmp_path):
    with serving(app_for(tmp_path, shared_at=LOCAL)) as url:
        page = visit(url).context.new_page()
        page.add_init_script(BLOCK_SITE_DATA)
        page.goto(f"{url}#host={HOST_KEY}")
        page.click("#language")
        sit_down(page, "sasanqua", 2, seat=0)
        page.reload()
        expect(page.locator("#picking")).to_contain_text("あなたの番")
        assert HOST_KEY not in page.url


def test_older_games_all_show_when_one_is_added_elsewhere(visit, url):
    with client_at(url) as client:
        for _ in range(25):
            start(client, "sasanqua", [None, "random"])
        page = visit(url)
        expect(page.locator("#older")).to_have_text("Older games (5)")
        start(client, "sit_near_you", [None, "random", "random"])
        page.click("#older")
        expect(page.locator(".saved li")).to_have_count(26)
        expect(page.locator("#older")).to_have_count(0)


# Each tap is made before either is sent, so they are a moment apart however busy the machine is.
DOUBLE_TAP = """(control) => {
  const taps = [0, 1].map(() => [
    new PointerEvent("pointerdown", { bubbles: true, pointerType: "touch" }),
    new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }),
  ]);
  for (const event of taps.flat()) control.dispatchEvent(event);
}"""


def test_a_double_click_or_tap_counts_once_except_on_the_keys_that_step(page):
    open_file(page, random_record(Table("sit_near_you", 3)))
    double_click(page, "#forward", lambda: page.wait_for_selector('#table[data-at="2"]'))
    page.wait_for_selector('#table[data-at="3"]')
    double_click(page, "#rules", lambda: page.wait_for_selector("dialog[open]"))
    expect(page.locator("dialog")).to_be_visible()
    page.click("#close-dialog")
    page.locator("#language").evaluate(DOUBLE_TAP)
    expect(page.locator("#language")).to_have_text("English")
