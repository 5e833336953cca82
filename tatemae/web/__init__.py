"""The table in the browser. The modules are private, and docs/play.md lists the routes that are promised."""
