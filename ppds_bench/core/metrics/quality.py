"""The fidelity and utility metrics."""

from ppds_bench.core.metrics.metric import Better, Metric

_READS = ("train", "test")
"""The training set is the reference, and the test set gives the real-against-real value."""


def _fidelity(name: str, better: Better, summary: str, *, in_groups: bool = True) -> Metric:
    return Metric(name, "fidelity", better, _READS, summary, in_groups)


def _utility(name: str, better: Better, summary: str) -> Metric:
    return Metric(name, "utility", better, _READS, summary)


ON_FEATURES = (
    _fidelity("is", "higher", "Inception score, by a LeNet trained on the real dataset"),
    _fidelity("frechet", "lower", "Fréchet distance in the space of evaluation.features"),
    _fidelity("fid", "lower", "Standard FID; needs Inception's weights", in_groups=False),
    _fidelity("class_frechet", "lower", "Fréchet distance within each class, averaged"),
    _fidelity("manifold_precision", "higher", "Share of synthetic images on the real manifold"),
    _fidelity("manifold_recall", "higher", "Share of real images on the synthetic manifold"),
    _fidelity("kid", "lower", "Squared MMD with KID's cubic kernel"),
    _fidelity("sliced_wasserstein", "lower", "Wasserstein-1 along random directions of features"),
    _fidelity("pca", "higher", "Picture of the sets' overlap on two principal axes"),
    _fidelity("tsne", "higher", "Picture of the sets' overlap by t-SNE"),
    _utility("silhouette", "higher", "Silhouette of k-means, and its gap from the real one"),
)
ON_PIXELS = (
    _fidelity("kl", "lower", "Smoothed KL divergence, per pixel and of the labels"),
    _fidelity("jensen_shannon", "lower", "Jensen–Shannon divergence, per pixel and of the labels"),
    _fidelity("total_variation", "lower", "Total variation, per pixel and of the labels"),
    _fidelity("bhattacharyya", "lower", "Bhattacharyya distance, per pixel and of the labels"),
    _fidelity("wasserstein", "lower", "Wasserstein-1, per pixel and of the labels"),
    _fidelity("kolmogorov_smirnov", "lower", "Kolmogorov–Smirnov, per pixel and of the labels"),
    _fidelity("mean_euclidean", "lower", "Euclidean distance between the mean images"),
    _fidelity("mean_manhattan", "lower", "Manhattan distance between the mean images"),
    _fidelity("mean_cosine", "lower", "Cosine distance between the mean images"),
    _fidelity("deviations", "lower", "Mean difference of the pixels' standard deviations"),
    _fidelity("correlations", "lower", "Difference of the pixels' pairwise correlations"),
    _fidelity("ssim", "higher", "SSIM of each synthetic image and its nearest real one"),
    _fidelity("psnr", "higher", "PSNR of each synthetic image and its nearest real one"),
)
ON_ANSWERS = (
    _utility("accuracy", "higher", "Test accuracy of classifiers trained on the synthetic set"),
    _utility("precision", "higher", "Their macro precision"),
    _utility("recall", "higher", "Their macro recall"),
    _utility("f1", "higher", "Their macro F1"),
    _utility("class_recall", "higher", "Their recall of each class"),
    _utility("auroc", "higher", "Their area under the ROC curve, one class against the rest"),
    _utility("auprc", "higher", "Their average precision, one class against the rest"),
    _utility("worst_class_recall", "higher", "Fairness: the recall of their worst class"),
    _utility("recall_drop", "lower", "Fairness: how far that falls short of real data's"),
)
METRICS = tuple(sorted((*ON_FEATURES, *ON_PIXELS, *ON_ANSWERS), key=lambda metric: metric.group))
