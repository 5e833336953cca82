"""The table in the browser. Its modules are private: docs/reference/server.md lists the promised routes."""
