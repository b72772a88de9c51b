"""The deciding side: matching, the judge, agents' reliability, a pass and the scheduler."""
