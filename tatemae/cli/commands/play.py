"""`tatemae play`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import platformdirs
import typer

from tatemae.cli.common import Deck, Option, Reward, err, out
from tatemae.cli.serving import Browser, DealSeed, Host, Port, Url, announce, listening_address
from tatemae.envs.engine.options import assignments
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.words import without_path


def play(
    game: Annotated[
        str | None, typer.Argument(help="The game to offer first, and to load --bot for.")
    ] = None,
    bot: Annotated[
        list[str] | None, typer.Option(help="A bot to offer beside the built-in ones. It can be repeated.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(help="Open the record in this .json, .jsonl or .txt file.")
    ] = None,
    line: Annotated[
        int | None, typer.Option(help="With --record: the line that the record starts on.")
    ] = None,
    number: Annotated[int | None, typer.Option(help="With --record: which record, counting from 1.")] = None,
    at: Annotated[int | None, typer.Option(help="With --record: show it after this many events.")] = None,
    seat: Annotated[int | None, typer.Option(help="With --record: show this seat's view.")] = None,
    games_dir: Annotated[
        Path | None, typer.Option(help="Where games are saved. By default, in your user data folder.")
    ] = None,
    share: Annotated[
        bool, typer.Option("--share", help="Let friends on your network join, each by a private link.")
    ] = False,
    url: Url = None,
    port: Port = None,
    host: Host = None,
    browser: Browser = True,
    seed: DealSeed = None,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
) -> None:
    """Play the bots or your friends, watch bots, or step through a record, in the browser."""
    game = game and game_class(game).id  # first, as the table offers the games that it finds when it loads
    from tatemae.web import server
    from tatemae.web.access import Sharing
    from tatemae.web.app import make_app
    from tatemae.web.games import OFFERED, offered_game, presenter
    from tatemae.web.roster import Roster
    from tatemae.web.store import GameStore, read_game

    if game is not None:
        presenter(game)
    given = assignments(option or []) | ({"deck": deck} if deck else {})
    for key in given:  # without a game, each option goes to whichever has it
        owners = [name for name in OFFERED if key in game_class(name).options]
        game_class(game or (*owners, OFFERED[0])[0]).check_option_names([key])
    if record is None and {line, number, at, seat} != {None}:
        raise InputError("--line, --number, --at and --seat need --record")
    # The deck is read now, so that its faults show at once and later edits to the file change nothing.
    games = [
        offered_game(name, game_class(name).player_counts[0], given | {"reward": reward}) for name in OFFERED
    ]
    options = {"reward": reward} | {
        key: value for each in games for key, value in each.stored_options().items()
    }
    opened = read_game(record, line=line, number=number) if record else None
    place: dict[str, Any] = {"game": game} if game and not opened else {}
    if opened and seat is not None:
        place["view"] = whole_number("--seat", seat, 0, opened.table.game.players - 1)
    if opened and at is not None:
        place["at"] = whole_number("--at", at, 0, opened.table.events)
    roster = Roster({without_path(each): each for each in bot or ()}, [game] if game else OFFERED)
    store = GameStore(games_dir or platformdirs.user_data_path("tatemae") / "games", seed)
    host = listening_address(host, share, url)
    with server.listen(host, port) as listener, suppress(KeyboardInterrupt):
        sharing = None
        if share or url or not server.is_loopback(listener):
            sharing = Sharing.of(store.folder, server.guests_address(listener, url, share))
        if opened:
            place = {"table": store.add(opened.table)} | place
        if opened and opened.next_line and line is number is None:
            err.print("This opens the first of several games in the file. The next is --number 2.")
        err.print("Waking the bots. The first start also compiles the rules.")
        for each in games:
            server.warm_up(roster, each)
        out.print(f"Games are saved in {store.folder}", soft_wrap=True)
        if sharing:
            place = {"host": sharing.host_key} | place
            out.print(
                f"Guests' links will lead to {sharing.url}. Keep the next one to yourself.", soft_wrap=True
            )
        link = server.address(listener) + (f"#{urlencode(place)}" if place else "")
        announce("The table", link, browser, store.folder if sharing else None)
        app = make_app(store, roster, host=host, options=options, sharing=sharing)
        server.make_server(app).run([listener])
