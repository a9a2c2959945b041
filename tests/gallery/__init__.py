"""Characters of every kind, made from the test heads and the shared ones, and how each is judged."""
