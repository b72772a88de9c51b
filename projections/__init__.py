"""The read side: views, belief, search, the read model that holds them, and recall."""
