"""How plates are laid out: from the country files or at random, by one engine."""
