"""The models, and pictures to embedded faces."""
