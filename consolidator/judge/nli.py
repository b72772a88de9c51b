"""The shape of the NLI graph, which its writer and its reader share."""

NLI_LABELS = ("entailment", "neutral", "contradiction")
NLI_LAYERS = (10, 12)
NLI_WINDOW = 384
