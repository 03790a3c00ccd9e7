"""The daemon put together: configuration, gRPC, metrics and systemd."""
