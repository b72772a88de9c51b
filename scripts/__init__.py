"""What stands behind the scripts: the benchmarks and the judge's training."""
