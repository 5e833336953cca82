"""Behaviour cloning from the data set of decisions, and then fine-tuning by self-play.

Usage: python clone_and_tune.py [DATA_SET PLAYER]. The data set is the `decisions.parquet` that
`tatemae analyze --tensors` wrote for two-player Sasanqua, and PLAYER is a name in it. Without one,
`heuristic` plays a small data set first. Sasanqua's deck is a reconstruction.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch
from torch.nn.functional import cross_entropy

from tatemae import envs, eval, train
from tatemae.eval.analysis import analyze
from tatemae.train import kit

GAME, PLAYERS = "sasanqua", 2
EPOCHS, MINIBATCH, TUNING_STEPS = 4, 256, 300_000
PRESET = """
format = 1
start = "{start}"  # with no `network` keys, the run takes this bot's network as well as its weights
matches = 0

[ppo]
games = 128
learning_rate = [1e-3, 1e-4]
entropy = 0  # the clone is varied enough
score_weight = 0.2  # points teach a new critic sooner than wins do
averaging = 0.5
"""


def read_decisions(path, player, game):
    """The observation, the mask and the action of each decision at which the player had a choice."""
    columns = ["observation", "legal_actions", "action"]
    table = pq.read_table(
        path, columns=columns, filters=[("name", "=", player), ("players", "=", game.players)]
    )
    table = table.filter(pc.greater(pc.list_value_length(table["legal_actions"]), 1)).combine_chunks()
    observations = pc.list_flatten(table["observation"]).to_numpy().reshape(len(table), game.layout.size)
    masks, legal = np.zeros((len(table), game.actions), bool), table["legal_actions"]
    masks[pc.list_parent_indices(legal), pc.list_flatten(legal)] = True
    return torch.tensor(observations), torch.tensor(masks), torch.tensor(table["action"].to_numpy()).long()


def clone(game, observations, masks, actions):
    network = kit.make_network(game, "mlp", width=64)
    adam = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(actions)).split(MINIBATCH):
            logits = network({"observation": observations[rows]}).logits.masked_fill(~masks[rows], -1e9)
            adam.zero_grad()
            cross_entropy(logits, actions[rows]).backward()
            adam.step()
    return network


def clone_and_tune(data_set, player, out):
    """Returns the names of the clone and of the tuned bot."""
    torch.manual_seed(0)
    game = envs.make_game(GAME, players=PLAYERS)
    cloned = kit.save_bot(
        clone(game, *read_decisions(data_set, player, game)), out / "clone.safetensors", game
    )
    (out / "tune.toml").write_text(PRESET.format(start=cloned.as_posix()), encoding="utf-8")
    tuned = train.train(GAME, out / "tuned", players=PLAYERS, config=out / "tune.toml", steps=TUNING_STEPS)
    return str(cloned), str(tuned)


if __name__ == "__main__":
    out = Path("runs/cloning")
    data_set, player = sys.argv[1:] or (out / "data/decisions.parquet", "heuristic")
    if not sys.argv[1:]:
        analyze(
            GAME,
            [player],
            players=PLAYERS,
            games=200,
            tensors=True,
            exact_games=0,
            placebo=False,
            out=out / "data",
        )
    cloned, tuned = clone_and_tune(data_set, player, out)
    for bot, rival in (cloned, "random"), (tuned, "random"), (tuned, cloned):
        result = eval.match(GAME, bot, rival, players=PLAYERS, games=1000)
        low, high = result.interval
        print(f"{bot} wins {result.win_share:.1%} ({low:.1%} to {high:.1%}) of 1,000 games against {rival}")
