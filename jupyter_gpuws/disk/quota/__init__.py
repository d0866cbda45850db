"""The quotas that bind a user in a folder, as each kind of filesystem tells them."""
