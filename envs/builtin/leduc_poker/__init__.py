"""Two-player Leduc poker. It imports only `tatemae.envs.kit`, as a game in another package would."""
