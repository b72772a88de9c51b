"""What the HTTP server and its client agree on. Both are built from it."""
