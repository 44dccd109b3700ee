target: ppds_bench.methods.dp_gmm.DPGMM
version: 1
summary: Mixture of low-rank Gaussians from a few noised sums

settings:
  # Sizes left at null follow from eps, the dataset size, the classes and the image shape.
  basis: null       # cosine patterns kept
  rank: null        # principal axes that each component's covariance spans
  components: null  # Gaussians per class
  rounds: 4         # of k-means
  whitening: 0.25   # power of its variance by which an axis is scaled before clipping
  spread: 1.0       # factor on each component's deviation
  texture: 0.5      # factor on the deviation outside the principal axes
  sharpen: 1.0      # how far the pixels move toward the noised histogram
