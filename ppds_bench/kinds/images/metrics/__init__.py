"""The fidelity and utility of synthetic images. docs/metrics.md says how to read them.

A metric with a limit cuts a larger set down to a fixed random subset.

In a feature space, which has 84 features for LeNet, 384 for DINOv2 and 2,048 for Inception:

- `is`: the Inception score over ten splits, always by the real-data LeNet. It is at most the number
  of classes.
- `frechet` and `fid`: the Fréchet distance of the fitted Gaussians. `class_frechet` is its mean
  over the classes, and compares a class without images with the whole set.
- `manifold_precision`: the share of samples within some real image's distance to its third
  neighbour, on 10,000 images. `manifold_recall` exchanges the sets.
- `kid`: MMD² with the kernel (x·y/d + 1)³, over 100 subsets of 1,000.
- `sliced_wasserstein`: the mean Wasserstein-1 along 128 fixed directions, on 10,000 images.
- `silhouette`: that of k-means with k the number of classes, on 5,000 images. One image for each
  class has a perfect one, so `silhouette_gap` is its distance from the training set's.
- `pca` and `tsne`: pictures of 500 images of each set.

On histograms, of each pixel in 17 bins and of the labels:

- `kl`: KL(real ‖ synthetic) in nats, after each bin gains a share of 0.0001.
- `jensen_shannon`: the divergence in bits.
- `total_variation`: half the sum of the absolute differences.
- `bhattacharyya`: −ln Σ√(pq), smoothed like `kl`.
- `wasserstein` and `kolmogorov_smirnov` take 256 bins, and the classes in their order from 0 to 1.

On pixels in [0, 1]:

- `correlations`: the Frobenius norm of the difference of the matrices, on at most 1,024 pixels.
- `ssim` and `psnr`: of 2,000 samples against their nearest training images. SSIM has uniform 7 × 7
  windows. An error below that of 8-bit rounding counts as 58.9 dB.
- `ms_ssim`: the mean over 1,000 pairs, on as many of the five scales as an 11-pixel window fits
  into. A smaller image gets one scale and a smaller window.

A feature space's `recipe` is a hash of the data and the procedure. The hash of its `weights` cannot
tell whether two runs share it, because another processor rounds LeNet's weights differently.
"""
