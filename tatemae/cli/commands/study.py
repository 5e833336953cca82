"""`tatemae study`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli import common
from tatemae.cli.serving import Browser, DealSeed, Host, Port, Url, announce, listening_address


def study(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The study's TOML file.")],
    out: Annotated[Path, typer.Option(help="The folder for its records. The same command resumes it.")],
    share: Annotated[bool, typer.Option("--share", help="Let people on your network take part.")] = False,
    url: Url = None,
    port: Port = None,
    host: Host = None,
    browser: Browser = True,
    seed: DealSeed = None,
) -> None:
    """Run a study in which people play bots in their browsers, from consent to a completion code."""
    from tatemae.eval.runner.provenance import shell_words
    from tatemae.web import server
    from tatemae.web.access import Sharing
    from tatemae.web.app import make_study_app
    from tatemae.web.study import open_study

    host = listening_address(host, share, url)
    common.err.print("Waking the bots. The first start also compiles the rules.")
    with server.listen(host, port) as listener, suppress(KeyboardInterrupt):
        public = server.guests_address(listener, url)
        with open_study(file, out, seed) as running:
            server.warm_up(running.roster, running.settings.game_of(running.settings.conditions[0]))
            sharing = Sharing.of(out, public)
            analyse = shell_words("tatemae", "analyze", "--records", out, "--out", out / "report")
            common.out.print(f"To analyse the games so far: {analyse}", soft_wrap=True)
            common.out.print(f"Send participants to {public}#study={running.invitation_key}", soft_wrap=True)
            link = f"{server.address(listener)}#host={sharing.host_key}&progress"
            announce("Your page of progress", link, browser, out)
            server.make_server(make_study_app(running, host=host, sharing=sharing)).run([listener])
