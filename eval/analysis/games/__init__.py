"""What is measured in each game. A game's folder has a module `lab` with a `LAB`."""
