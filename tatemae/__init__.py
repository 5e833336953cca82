"""Reinforcement learning for two Japanese hidden-information tabletop games.

`tatemae.envs` holds the games, `tatemae.agents` the bots, `tatemae.eval` the measurements and
`tatemae.train` the trainers. A name with a leading underscore anywhere in its path is private.
"""

from tatemae.migrations import sb3_models as _sb3_models

_sb3_models.answer_to_old_module()
