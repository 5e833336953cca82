"""Other libraries' interfaces, each a thin layer over the engine."""
