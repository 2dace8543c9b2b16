"""Muntean, Ileana and Joldes: an individual is one rule, and sequential covering makes a list of them."""
