"""Car parks over HTTP."""
