"""Makes the arrays in models/."""
