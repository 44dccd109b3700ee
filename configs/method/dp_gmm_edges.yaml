target: ppds_bench.methods.dp_gmm_edges.DPGMMEdges
version: 1
label: DP-GMM on edges
summary: The same mixture on edge features, turned back into images by a search
order: 72
groups: []
seconds: 60
sampling_only: [steps, rate, hold, smoothing, grain]
settings:
  basis: 704
  rank: 300
  components: 1
  rounds: 4
  clip: 0.8
  whitening: 0.3
  least_kept: 0.4
  spread: 1.1
  texture: 1.0
  pixel_cell: 4
  normalised: true
  edge_weight: 1.2
  flattening: 0.3
  steps: 10
  rate: 0.06
  hold: 0.15
  smoothing: 0.002
  grain: 0.02
