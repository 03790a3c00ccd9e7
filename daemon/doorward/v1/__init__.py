"""The API. `python proto/generate.py` makes the *_pb2 modules from proto/doorward/v1."""

# What both ends must agree on, and a .proto file cannot say.
REFUSAL_KEY = "doorward-refusal-bin"  # The trailing metadata that holds a failed call's Refusal.
MAX_MESSAGE_BYTES = 64 * 2**20
HEARTBEAT_SECONDS = 5.0
