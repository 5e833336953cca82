"""Neural fictitious self-play (Heinrich and Silver 2016, arXiv 1603.01121), from the trainer's public parts.

One network learns a best response by Q-learning, and another learns the average of all the best responses so
far. The average is the bot. Usage: python nfsp.py [GAME [STEPS]]. The same command resumes the run.
"""

import sys

import numpy as np
import torch
from torch.nn.functional import cross_entropy, mse_loss, one_hot

from tatemae import envs, eval
from tatemae.agents.networks import Mlp, Output
from tatemae.train import kit

SETTINGS = {
    "games": 512,  # in each update
    "anticipation": 0.1,  # the share of rivals that play the best response, and not the average
    "epsilon": 0.1,  # how often the best response explores
    "memory": 200_000,  # decisions in the reservoir
    "minibatch": 256,
    "gradient_steps": 8,  # of each network, in each update
    "learning_rate": 5e-3,
}


def legal(logits, mask):
    return logits.masked_fill(mask == 0, -1e9)


class Response(Mlp):
    """Its last layer gives Q-values, and it plays ε-greedily on them."""

    def read(self, views):
        return super().read(views) | {"mask": views.action_mask}

    def q_values(self, features):
        return legal(self.policy(self.trunk(features["observation"])), features["mask"])

    def forward(self, features):
        mask, epsilon = features["mask"], SETTINGS["epsilon"]
        greedy = one_hot(self.q_values(features).argmax(1), mask.shape[1])
        chances = (1 - epsilon) * greedy + epsilon / mask.sum(1, keepdim=True)
        return Output(chances.log(), torch.zeros(len(mask), self.values.out_features))


class Nfsp:
    def __init__(self, game):
        self.game, size = game, SETTINGS["memory"]
        self.response, self.average = Response(game), Mlp(game)
        self.response_adam = torch.optim.Adam(self.response.parameters())
        self.average_adam = torch.optim.Adam(self.average.parameters())
        self.observations = torch.zeros(size, game.layout.size)
        self.masks = torch.zeros(size, game.actions, dtype=torch.int8)
        self.actions = torch.zeros(size, dtype=torch.int64)
        self.seen = torch.tensor(0)

    def update(self, fraction, generator):
        games, seats = SETTINGS["games"], self.game.players
        responding = generator.random((games, seats)) < SETTINGS["anticipation"]
        responding[np.arange(games), np.arange(games) % seats] = True
        seating, seed = np.where(responding, kit.LEARNER, 0), generator.integers(2**63)
        played = kit.collect(
            self.response, self.game, games, seed=seed, opponents=[self.average], seating=seating
        )
        for adam in (self.response_adam, self.average_adam):
            adam.param_groups[0]["lr"] = SETTINGS["learning_rate"] * (1 - 0.95 * fraction)
        self.remember(played, generator)
        return {"steps": len(played), "q_loss": self.respond(played), "cloning_loss": self.imitate()}

    def respond(self, played):
        """Q-learning. A row's next state is the same seat's next decision, whoever moved in between."""
        actions, following = torch.from_numpy(played.action), torch.from_numpy(played.next)
        with torch.no_grad():
            best = self.response.q_values(played.inputs()).amax(1)
            targets = torch.from_numpy(played.reward) + best[following] * (following >= 0)
        for rows in torch.randint(len(played), (SETTINGS["gradient_steps"], SETTINGS["minibatch"])):
            chosen = self.response.q_values(played.inputs(rows.numpy())).gather(1, actions[rows, None])[:, 0]
            loss = descend(self.response_adam, mse_loss(chosen, targets[rows]))
        return loss

    def remember(self, played, generator):
        """Reservoir sampling keeps every past decision with the same chance."""
        counts = int(self.seen) + np.arange(len(played))
        places = np.where(counts < len(self.actions), counts, generator.integers(counts + 1))
        places, rows = np.unique(places, return_index=True)
        places, rows = places[places < len(self.actions)], rows[places < len(self.actions)]
        features = played.inputs(rows)
        self.observations[places], self.masks[places] = features["observation"], features["mask"]
        self.actions[places] = self.response.q_values(features).argmax(1)  # the response, less its exploring
        self.seen += len(played)

    def imitate(self):
        kept = min(int(self.seen), len(self.actions))
        for rows in torch.randint(kept, (SETTINGS["gradient_steps"], SETTINGS["minibatch"])):
            logits = legal(self.average({"observation": self.observations[rows]}).logits, self.masks[rows])
            loss = descend(self.average_adam, cross_entropy(logits, self.actions[rows]))
        return loss


def descend(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


def train(name, out, steps, seed=0):
    torch.manual_seed(seed)
    nfsp = Nfsp(envs.make_game(name, reward="score"))
    state = {key: part for key, part in vars(nfsp).items() if key not in ("game", "average")}
    return kit.run(
        nfsp.update,
        out,
        game=nfsp.game,
        bot=nfsp.average,
        state=state,
        settings=SETTINGS,
        steps=steps,
        seed=seed,
    )


if __name__ == "__main__":
    name = sys.argv[1] if len(sys.argv) > 1 else "kuhn_poker"
    folder = train(name, f"runs/nfsp-{name}", int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
    result = eval.match(name, str(folder), "random", games=10_000, reward="score")
    low, high = result.return_interval
    print(
        f"{folder} gains {result.mean_return:.2f} a game ({low:.2f} to {high:.2f}) in 10,000 against random"
    )
