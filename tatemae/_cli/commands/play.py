"""`tatemae play`."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from tatemae._cli.common import Deck, Option, Reward, err, out
from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._core.options import assignments
from tatemae.envs._games import game_class


def play(
    game: Annotated[
        str | None, typer.Argument(help="The game to offer first, and to load --bot for.")
    ] = None,
    bot: Annotated[
        list[str] | None, typer.Option(help="A bot to offer beside the built-in ones. It can be repeated.")
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Open the record in this .json or .jsonl file.")] = None,
    line: Annotated[
        int | None, typer.Option(help="With --record: the line that the record starts on.")
    ] = None,
    at: Annotated[int | None, typer.Option(help="With --record: show it after this many events.")] = None,
    games_dir: Annotated[
        Path | None, typer.Option(help="Where games are saved. By default, in your user data folder.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="By default 8642, or any free port if that is taken.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. There is no login.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    seed: Annotated[int | None, typer.Option(help="Fixes the deals and the bots' randomness.")] = None,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = "win",
) -> None:
    """Play the bots, watch them, or step through a record, in the browser."""
    from tatemae._web import server
    from tatemae._web.app import make_app, offered_game
    from tatemae._web.games import OFFERED, presenter
    from tatemae._web.roster import Roster
    from tatemae._web.shelf import Shelf, read_table

    if game is not None:
        presenter(game)
    given = assignments(option or []) | ({"deck": deck} if deck else {})
    for key in given:  # without a game, each option goes to whichever has it
        owners = [name for name in OFFERED if key in game_class(name).options]
        game_class(game or (*owners, OFFERED[0])[0]).check_option_names([key])
    if record is None and (line, at) != (None, None):
        raise InputError("--line and --at need --record")
    # The deck is read now, so that its faults show at once and later edits to the file change nothing.
    options = {"reward": reward}
    for name in OFFERED:
        options |= offered_game(
            name, game_class(name).player_counts[0], given | {"reward": reward}
        ).stored_options()
    opened = read_table(record, line) if record else None
    if opened and at is not None:
        whole_number("--at", at, 0, opened.events)
    roster = Roster(bot or (), [game] if game else OFFERED)
    shelf = Shelf(games_dir or platformdirs.user_data_path("tatemae") / "games", seed)
    with server.listen(host, port) as listener, suppress(KeyboardInterrupt):
        url = server.address(listener)
        if opened:
            url += f"#table={shelf.add(opened)}" + ("" if at is None else f"&at={at}")
        elif game:
            url += f"#game={game}"
        err.print("Waking the bots. The first start also compiles the rules.")
        server.warm_up(roster, options)
        out.print(f"Games are saved in {shelf.folder}\nThe table is at {url}", soft_wrap=True)
        err.print("Press Ctrl+C to stop.")
        if browser:
            # A browser in the terminal would hold up the server until it quit.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.make_server(make_app(shelf, roster, host=host, options=options)).run([listener])
