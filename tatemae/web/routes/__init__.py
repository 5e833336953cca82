"""The routes under /api: the host's, a guest's, and a study's."""
