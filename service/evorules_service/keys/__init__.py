"""API keys and signed-in browsers: who is calling, and what they may do."""
