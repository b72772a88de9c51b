"""The read side: views folded from the log, belief, text analysis, search and encoders."""
