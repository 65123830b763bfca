"""The stage tree, the store, execution on workers, and results."""
