"""What the commands that serve a page share."""

import html
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.common import err, out
from tatemae.envs.files import write_atomically

Port = Annotated[int | None, typer.Option(help="By default 8642, or any free port if that is taken.")]
Host = Annotated[
    str | None,
    typer.Option(
        help="The address to listen on: 127.0.0.1, or every one with --share. Off loopback, keys are needed."
    ),
]
Url = Annotated[
    str | None,
    typer.Option(help="Share through a tunnel or proxy: the address at which it serves this port to others."),
]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]
DealSeed = Annotated[int | None, typer.Option(help="Fixes the deals and the bots' randomness.")]


def listening_address(host: str | None, share: bool, url: str | None) -> str:
    """A tunnel or proxy runs on this machine, so it needs no more than loopback."""
    return host or ("0.0.0.0" if share and not url else "127.0.0.1")


def announce(what: str, link: str, browser: bool, keys: Path | None) -> None:
    """`keys` is the folder that keeps the host's key, if the link holds it."""
    out.print(f"{what} is at {link}", soft_wrap=True)
    err.print("Press Ctrl+C to stop.")
    if browser and keys:
        # Every user of the machine can read the browser's arguments, so a private page passes the link on.
        page, address = (keys / ".host-link.html").absolute(), html.escape(link)
        forward = f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">\n'
        write_atomically(page, forward, private=True)
        link = page.as_uri()
    if browser:
        # A browser in the terminal would hold up the server until it quit.
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
