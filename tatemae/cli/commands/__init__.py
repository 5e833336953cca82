"""Each module here is a command: it holds a function of its own name."""
