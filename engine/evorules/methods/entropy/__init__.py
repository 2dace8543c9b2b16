"""Yang, Widyantoro, Ioerger and Yen: an individual is a whole set of rules, which vote equally."""
