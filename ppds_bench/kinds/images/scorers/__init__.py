"""The classifiers that are made for images: the CNN and the ResNet."""
