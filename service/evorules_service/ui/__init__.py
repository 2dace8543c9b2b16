"""The web pages. They are drawn on the server, and call the same actions as the API's routes."""
