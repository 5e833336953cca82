"""A playback's buttons work in a browser, with no script."""

import pytest

from tatemae.envs import Playback, make_env


@pytest.mark.slow
def test_the_buttons_the_bar_and_the_keys_each_go_to_a_step(browser):
    env = make_env("kuhn_poker")
    env.reset(seed=0)
    for action in 0, 1, 1:
        env.step(action)
    page = browser.new_page()
    page.set_content(Playback(env.unwrapped.record())._repr_html_())
    shown = page.locator(".tatemae-steps > div:visible")
    assert "1 of 4: deal" in shown.inner_text()
    shown.get_by_text("Next").click()
    assert "2 of 4: player_0: pass" in shown.inner_text()
    page.get_by_title("4").click()
    assert "The game is over" in shown.inner_text()
    page.keyboard.press("ArrowLeft")
    assert "3 of 4: player_1: bet" in shown.inner_text()
