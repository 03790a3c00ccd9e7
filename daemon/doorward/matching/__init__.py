"""Arrays in, ranks out: PLS, the tree, LARS-EN, baselines and the alert decision."""
