"""What the commands print. It all goes through `terminal`, which keeps users' text as text."""
