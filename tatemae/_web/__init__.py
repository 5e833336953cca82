"""The table in the browser. Its HTTP routes are the page's private plumbing."""
