"""Bots as users write them. Tests copy this file into their folder, and name them as `user_bots:Class`."""

import asyncio
import os
import random
import sys
import time

import numpy as np


class First:
    def choose(self, view):
        return view.legal_moves[0]


class Forgetful(First):
    keeps_nothing = True


class Dice:
    def choose(self, view):
        print("thinking")
        return random.choice(view.legal_actions) if np.random.rand() < 0.5 else view.legal_actions[0]


class RaisesInSeatOne(First):
    def choose(self, view):
        if view.seat == 1:
            raise KeyError("<script>\x1b[31m")
        return super().choose(view)


class BatchRaisesInSeatOne(RaisesInSeatOne):
    def choose_batch(self, views, keys):
        return [view.action(self.choose(view)) for view in views]


class Illegal:
    def choose(self, view):
        return "resign"


class Silent:
    def choose(self, view):
        pass


class Exits:
    def choose(self, view):
        sys.exit()


class Cancelled:
    def choose(self, view):
        raise asyncio.CancelledError


class HasAChild(First):
    def choose(self, view):
        os.system("echo chatter")
        return super().choose(view)


class BatchIllegal(First):
    def choose_batch(self, views, keys):
        views.action_mask[:] = 1
        return np.full(len(views), 10**6)


class BatchOfFloats(First):
    def choose_batch(self, views, keys):
        return np.zeros(len(views))


class Hangs:
    def choose(self, view):
        while True:
            try:  # noqa: SIM105
                time.sleep(1000)
            except Exception:
                pass


class Crashes:
    def choose(self, view):
        os._exit(1)
