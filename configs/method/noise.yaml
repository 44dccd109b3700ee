target: ppds_bench.kinds.images.methods.noise.Noise
version: 1
label: Noise
summary: "Baseline: uniform noise, the floor"
order: 90
groups: [baselines]
seconds: 3
settings: {}
tables: {target: ppds_bench.kinds.tables.methods.baselines.Noise, groups: []}
