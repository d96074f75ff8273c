"""What a statement reads and writes, and which memrefs may share memory."""
