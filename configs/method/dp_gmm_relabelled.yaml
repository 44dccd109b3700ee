target: ppds_bench.kinds.images.methods.dp_gmm_relabelled.DPGMMRelabelled
version: 1
label: DP-GMM relabelled
summary: DP-GMM on edges and curvature, with labels from a private classifier
order: 71.5
groups: [images]
seconds: 100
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
  steps: 14          # of the search for each image
  smoothing: 0.0     # weight of an image's total variation in that search
  sharpen: 0.85      # how far the pixels move toward the noised histogram
  classifier_share: 0.28   # about this part of the budget trains the classifier
  classifier_steps: 150    # of DP-SGD, each on a tenth of the records
  learning_rate: 25.0      # the classifier's, which is lowered for small budgets and datasets
  whitening_samples: 4000  # drawn from the mixture, to scale the classifier's features
profiles:
  paper: {steps: 40}
  smoke: {steps: 3, classifier_steps: 10, whitening_samples: 50}
