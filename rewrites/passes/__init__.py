"""The built-in passes. They choose rewrites, and nothing here is trusted."""
