"""The neural engine: what happens before and after each network."""
