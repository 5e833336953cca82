"""Finds a Chromium for the browser tests. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

IN_CI = os.environ.get("CI", "").lower() in ("true", "1")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MISSING = (
    "No Chromium was found for the browser tests. Install one with your package manager or with "
    "`playwright install chromium`, or set TATEMAE_CHROMIUM to a Chromium or Chrome program."
)


def find_chromium(playwright):
    """The program that TATEMAE_CHROMIUM names; else `chromium` on PATH; else Playwright's own; else None."""
    if named := os.environ.get("TATEMAE_CHROMIUM"):
        return shutil.which(named)
    own = playwright.chromium.executable_path
    return shutil.which("chromium") or (own if Path(own).exists() else None)


def installers():
    """The ways to get a browser here, each a list of commands."""
    if os.environ.get("TATEMAE_CHROMIUM"):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        yield [
            ["apt-get", "update", "-qq"],
            ["apt-get", "install", "-qq", "--no-install-recommends", "chromium"],
        ]
    yield [[sys.executable, "-m", "playwright", "install", "chromium"]]


def main():
    with sync_playwright() as playwright:
        for commands in installers():
            if find_chromium(playwright):
                break
            for command in commands:
                print("Installing a browser for the tests:", *command, flush=True)
                subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=False)
        found = find_chromium(playwright)
    if found:
        print(f"The browser tests use {found}")
    elif IN_CI:
        sys.exit(f"{MISSING} CI never skips them.")
    else:
        print(f"{MISSING} THE BROWSER TESTS WILL BE SKIPPED.", file=sys.stderr)


if __name__ == "__main__":
    main()
