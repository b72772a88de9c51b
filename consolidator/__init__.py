"""The deciding side: the judge, one pass and the schedule."""
