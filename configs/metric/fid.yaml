target: ppds_bench.kinds.images.metrics.features:FID
order: 30
groups: []   # it needs a download, so it must be asked for by name
