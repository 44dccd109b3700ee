target: ppds_bench.methods.baselines.Noise
version: 1
summary: "Baseline: uniform noise, the floor"
settings: {}
