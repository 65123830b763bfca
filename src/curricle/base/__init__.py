"""What every layer shares: the input error, settings, random streams and safe files."""
