"""Speed, side by side with peers. Run `scripts/benchmark`."""
