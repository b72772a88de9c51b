"""A store that is reached through `accord serve`."""
