target: ppds_bench.kinds.images.methods.dp_gmm_edges.DPGMMEdges
version: 1   # DPDM starts from this method's defaults, so raise its version with any change here
label: DP-GMM on edges
summary: The same mixture on edge features, turned back into images by a search
order: 71
groups: [images]
seconds: 60
settings:
  # Those at null follow from eps, the dataset size, the classes and the image shape.
  basis: null        # coordinates of the features that are kept
  rank: null         # principal axes that each component's covariance spans
  components: null   # Gaussians per class
  rounds: 4          # of k-means
  clip: 0.8          # bound on an offset in a covariance, as a share of the offsets' mean length
  whitening: 0.3     # power of its variance by which an axis is scaled before clipping
  least_kept: 0.4    # least share of a covariance's difference from its parent's that is kept
  spread: 1.1        # factor on each component's deviation
  texture: 0.6       # factor on the deviation outside the principal axes
  edge_weight: null  # the edges' deviation over the pixels'
  flattening: 0.3    # power of its own deviation by which a coordinate is divided
  steps: 10          # of the search for each image
  smoothing: 0.003   # weight of an image's total variation in that search
  sharpen: 0.85      # how far the pixels move toward the noised histogram
profiles:
  paper: {steps: 40}
  smoke: {steps: 3}
