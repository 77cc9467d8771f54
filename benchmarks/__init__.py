"""Speed beside a peer, in the same run. Start one with `python -m benchmarks.NAME`."""
