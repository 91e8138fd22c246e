"""A pass and its events, as every other part of the service knows them."""
