"""From bytes to typed columns, and from those to bins."""
