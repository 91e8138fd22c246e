"""Car parks: sites, visits, and the odds by which an exit finds its entry."""
