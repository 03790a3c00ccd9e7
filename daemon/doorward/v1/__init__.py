"""Code generated from proto/doorward/v1. Run `make proto` to remake it."""
