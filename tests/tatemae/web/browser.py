"""Finds and starts the browsers for the tests. Run as a script, it installs those that are missing.

Both are the system's own builds. Playwright drives that Firefox through WebDriver BiDi.
"""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

IN_CI = os.environ.get("CI", "").lower() in ("true", "1")
# Each browser's programs. The first is also the name of Debian's package.
PROGRAMS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}
# Neither uses a proxy or looks up a name, so they reach only the loopback addresses that the tests give them.
LAUNCH = {
    "chromium": {
        "args": [
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
    },
    "firefox": {
        "channel": "moz-firefox",
        "firefox_user_prefs": {
            "network.proxy.type": 0,
            "network.dns.disabled": True,
            "network.trr.mode": 5,  # no DNS over HTTPS
            "ui.prefersReducedMotion": 1,
        },
    },
}


def setting(name):
    return f"TATEMAE_{name.upper()}"


def missing(name):
    return (
        f"No {name.title()} was found for the browser tests. Install one with your package manager, "
        f"or set {setting(name)} to its program."
    )


def find(playwright, name):
    """The program that the browser's setting names; else one on PATH; else Playwright's own Chromium."""
    if named := os.environ.get(setting(name)):
        return shutil.which(named)
    own = [playwright.chromium.executable_path] if name == "chromium" else []
    return next(filter(None, map(shutil.which, PROGRAMS[name] + own)), None)


def launch(playwright, name, **options):
    """The running browser, or None if it is not installed."""
    program = find(playwright, name)
    return program and getattr(playwright, name).launch(executable_path=program, **LAUNCH[name], **options)


def installers(name):
    """The ways to get a browser here, each a list of commands."""
    if os.environ.get(setting(name)):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        yield [
            ["apt-get", "update", "-qq"],
            ["apt-get", "install", "-qq", "--no-install-recommends", PROGRAMS[name][0]],
        ]
    if name == "chromium":
        yield [[sys.executable, "-m", "playwright", "install", "chromium"]]


def install(playwright, name):
    for commands in installers(name):
        if find(playwright, name):
            break
        for command in commands:
            print("Installing a browser for the tests:", *command, flush=True)
            subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=False)
    return find(playwright, name)


def main():
    with sync_playwright() as playwright:
        found = {name: install(playwright, name) for name in PROGRAMS}
    for name, program in found.items():
        if program:
            print(f"The browser tests use {program}")
        elif IN_CI:
            sys.exit(f"{missing(name)} CI never skips them.")
        else:
            print(f"{missing(name)} ITS TESTS WILL BE SKIPPED.", file=sys.stderr)


if __name__ == "__main__":
    main()
