"""Language models: the questions that they are asked, and chat endpoints as bots."""
