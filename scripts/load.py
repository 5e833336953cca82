"""Measures how soon a move reaches the other three people at a table, with many tables playing at once.

It starts its own server on loopback. Half of the tables play each game. Everyone thinks for between half a
second and three and a half, and a table whose game ends starts another.
"""

import argparse
import asyncio
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import parse_qsl

import httpx
import numpy as np
from websockets.asyncio.client import connect

GAMES, PEOPLE, THINKING = ("sit_near_you", "sasanqua"), 4, (0.5, 3.5)


class Table:
    def __init__(self, client, game, delays):
        self.client, self.game, self.delays = client, game, delays
        self.accepted = []  # (event, seat, move)
        self.unseen = defaultdict(
            list
        )  # by seat, the moves that have not reached it: (at, mover, watchers, sent)

    async def play(self, host, end):
        seats = [{"guest": f"guest {seat}"} for seat in range(PEOPLE)]
        self.id = (
            await self.client.post("tables", json={"game": self.game, "seats": seats}, headers=host)
        ).json()["id"]
        links = (await self.client.get(f"tables/{self.id}/invitations", headers=host)).json()
        keys = [dict(parse_qsl(each["link"].partition("#")[2]))["key"] for each in links.values()]
        await asyncio.gather(*(self.sit(seat, key, end) for seat, key in enumerate(keys)))

    async def sit(self, seat, key, end):
        path, moves = f"seats/{self.id}/{seat}", {}
        async with connect(f"ws{str(self.client.base_url)[4:]}{path}/live", proxy=None) as socket:
            await socket.send(key)
            while time.monotonic() < end + THINKING[1] + 5:
                try:
                    frame = json.loads(await asyncio.wait_for(socket.recv(), 1))["frame"]
                except TimeoutError:
                    continue
                self.saw(seat, frame)
                if frame["winners"]:
                    break
                if frame["legal"] and frame["at"] not in moves and time.monotonic() < end:
                    moves[frame["at"]] = asyncio.create_task(self.move(path, seat, key, frame))
        await asyncio.gather(*moves.values())

    async def move(self, path, seat, key, frame):
        await asyncio.sleep(random.uniform(*THINKING))
        at, move, watchers = frame["at"], random.choice(frame["legal"]), set(range(PEOPLE)) - {seat}
        for other in watchers:
            self.unseen[other].append((at, seat, watchers, time.monotonic()))
        headers = {"Authorization": f"Bearer {key}"}
        answer = await self.client.post(f"{path}/move", json={"at": at, "move": move}, headers=headers)
        answer.raise_for_status()
        self.accepted.append((at + seat * (frame["to_pick"] is not None), seat, move))

    def saw(self, seat, frame):
        for entry in list(self.unseen[seat]):
            at, mover, watchers, sent = entry
            if frame["at"] > at or (frame["to_pick"] is not None and mover not in frame["to_pick"]):
                self.unseen[seat].remove(entry)
                watchers.remove(seat)
                if not watchers:
                    self.delays.append(time.monotonic() - sent)

    def lost(self, folder):
        """The accepted moves that the saved files lack, and those that somebody was never shown."""
        path = Path(folder, self.game, f"{self.id}.json")
        events, seating = (
            json.loads(path.with_suffix(suffix).read_bytes()) for suffix in (".json", ".table")
        )
        kept = {(at, event.get("player"), event.get("move")) for at, event in enumerate(events["events"])}
        for seat, pick in seating["picks"].items():
            kept.add((seating["picks_at"] + int(seat), int(seat), pick["move"]))
        return len(set(self.accepted) - kept) + sum(map(len, self.unseen.values()))


async def load(link, folder, count, seconds):
    url, _, key = link.partition("#host=")
    tables, delays, end = [], [], time.monotonic() + seconds

    async def keep_playing(game):
        async with httpx.AsyncClient(base_url=f"{url}api/", timeout=60, trust_env=False) as client:
            while time.monotonic() < end:
                tables.append(table := Table(client, game, delays))
                await table.play({"Authorization": f"Bearer {key}"}, end)

    await asyncio.gather(*(keep_playing(GAMES[number % 2]) for number in range(count)))
    median, most, slowest = np.percentile(delays, [50, 95, 100]) * 1000
    print(
        f"{count} tables of {PEOPLE}, {sum(len(table.accepted) for table in tables):,} moves in {seconds} s"
    )
    print(f"moves lost: {sum(table.lost(folder) for table in tables)}")
    print(
        f"shown to all the others: median {median:.0f} ms, 95% within {most:.0f} ms, slowest {slowest:.0f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=90)
    asked = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        options = ["--share", "--host", "127.0.0.1", "--port", "0", "--no-browser", "--games-dir", folder]
        command = [sys.executable, "-m", "tatemae", "play", "--seed", "0", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(line for line in server.stdout if "#host=" in line).split()[-1]
                asyncio.run(load(link, folder, asked.tables, asked.seconds))
            finally:
                server.terminate()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"the server used {used.ru_utime + used.ru_stime:.0f} s of CPU, its start included")


if __name__ == "__main__":
    main()
