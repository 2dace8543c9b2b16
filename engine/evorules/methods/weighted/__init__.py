"""Rules found one by one by a genetic search, and weighted by a logistic fit."""
