"""All that the server does without being asked by a user."""
