target: ppds_bench.kinds.images.methods.dp_gmm.DPGMM
version: 1   # DPDM starts from this method's defaults, so raise its version with any change here
label: DP-GMM
summary: Mixture of low-rank Gaussians from a few noised sums
order: 10
groups: [all, images]
seconds: 15

settings: &settings
  # Sizes left at null follow from eps, the dataset size, the classes and the image shape.
  basis: null       # cosine patterns kept
  rank: null        # principal axes that each component's covariance spans
  components: null  # Gaussians per class
  rounds: 4         # of k-means
  clip: 0.8         # bound on an offset in a covariance, as a share of the offsets' mean length
  whitening: 0.3    # power of its variance by which an axis is scaled before clipping
  least_kept: 0.4   # least share of a covariance's difference from its parent's that is kept
  spread: 1.15      # factor on each component's deviation
  texture: 0.5      # factor on the deviation outside the principal axes
  sharpen: 0.85     # how far the pixels move toward the noised histogram
  flattening: 0.0   # power of its frequency by which a cosine pattern is scaled before the noise
"off": {flattening: 0.0}
large_records: {above: 32, settings: {flattening: 0.6}}
speech:   # chosen on the selection split of the spoken digits
  settings: {<<: *settings, components: 1, spread: 1.0, texture: 0.2, sharpen: 0.0, flattening: 0.3}
