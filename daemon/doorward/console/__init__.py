"""The operator's web page: a client of the gRPC API, with no rules of its own."""
