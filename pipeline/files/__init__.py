"""Files of any kind: writing them safely, knowing them by content, and reading what people type."""
