# The SoK's grid, its winners first. Its clip_value times the batch size is our clip.
# The noise follows from eps. `scale` maps its MNIST winner at eps 10 to each profile's default.
scale:
  fast: {epochs: 1.78, batch_size: 3.9, clip: 18.75}
  smoke: {epochs: 0.02, batch_size: 3.9, clip: 18.75}
for_records: {batch_size: 60000}

scenarios:
  non_private:
    - {epochs: 100, batch_size: 64, clip: 0.64}
  eps10:
    - {epochs: 45, batch_size: 64, clip: 0.64}
    - {epochs: 96, batch_size: 64, clip: 0.64}
    - {epochs: 81, batch_size: 64, clip: 0.64}
    - {epochs: 65, batch_size: 64, clip: 0.64}
    - {epochs: 55, batch_size: 64, clip: 0.64}
    - {epochs: 35, batch_size: 64, clip: 0.64}
  eps1:
    - {epochs: 40, batch_size: 32, clip: 0.16}
    - {epochs: 40, batch_size: 32, clip: 0.32}
    - {epochs: 20, batch_size: 32, clip: 0.16}
    - {epochs: 20, batch_size: 64, clip: 0.32}
    - {epochs: 15, batch_size: 64, clip: 0.64}
    - {epochs: 20, batch_size: 32, clip: 0.32}
    - {epochs: 20, batch_size: 64, clip: 0.64}
    - {epochs: 10, batch_size: 64, clip: 0.32}
    - {epochs: 5, batch_size: 32, clip: 0.16}
    - {epochs: 15, batch_size: 32, clip: 0.16}
    - {epochs: 10, batch_size: 32, clip: 0.32}
    - {epochs: 15, batch_size: 32, clip: 0.32}
    - {epochs: 15, batch_size: 64, clip: 0.32}
    - {epochs: 10, batch_size: 64, clip: 0.64}
    - {epochs: 5, batch_size: 32, clip: 0.32}
    - {epochs: 10, batch_size: 32, clip: 0.16}
  eps0.2:
    - {epochs: 1, batch_size: 16, clip: 0.08}
    - {epochs: 5, batch_size: 64, clip: 0.64}
    - {epochs: 4, batch_size: 64, clip: 0.064}
    - {epochs: 2, batch_size: 64, clip: 0.064}
    - {epochs: 4, batch_size: 64, clip: 0.32}
    - {epochs: 2, batch_size: 16, clip: 0.16}
    - {epochs: 3, batch_size: 64, clip: 0.064}
    - {epochs: 1, batch_size: 64, clip: 0.32}
    - {epochs: 2, batch_size: 16, clip: 0.08}
    - {epochs: 4, batch_size: 64, clip: 0.64}
    - {epochs: 1, batch_size: 16, clip: 0.016}
    - {epochs: 2, batch_size: 64, clip: 0.64}
    - {epochs: 2, batch_size: 16, clip: 0.016}
    - {epochs: 5, batch_size: 64, clip: 0.064}
    - {epochs: 1, batch_size: 64, clip: 0.64}
    - {epochs: 5, batch_size: 64, clip: 0.32}
    - {epochs: 1, batch_size: 64, clip: 0.064}
    - {epochs: 3, batch_size: 64, clip: 0.64}
    - {epochs: 1, batch_size: 16, clip: 0.16}
    - {epochs: 3, batch_size: 64, clip: 0.32}
    - {epochs: 2, batch_size: 64, clip: 0.32}
  half:
    - {epochs: 35, batch_size: 32, clip: 0.32}
    - {epochs: 47, batch_size: 64, clip: 0.64}
    - {epochs: 40, batch_size: 64, clip: 0.64}
    - {epochs: 30, batch_size: 64, clip: 0.64}
    - {epochs: 26, batch_size: 64, clip: 0.64}
    - {epochs: 21, batch_size: 64, clip: 0.64}
    - {epochs: 16, batch_size: 64, clip: 0.64}
    - {epochs: 98, batch_size: 32, clip: 0.32}
    - {epochs: 82, batch_size: 32, clip: 0.32}
    - {epochs: 64, batch_size: 32, clip: 0.32}
    - {epochs: 55, batch_size: 32, clip: 0.32}
    - {epochs: 46, batch_size: 32, clip: 0.32}

datasets:
  fashion_mnist:
    eps10:
      - {epochs: 60, batch_size: 64, clip: 0.64}
      - {epochs: 107, batch_size: 64, clip: 0.64}
      - {epochs: 90, batch_size: 64, clip: 0.64}
      - {epochs: 69, batch_size: 64, clip: 0.64}
      - {epochs: 50, batch_size: 64, clip: 0.64}
      - {epochs: 40, batch_size: 64, clip: 0.64}
    eps0.2:
      - {epochs: 2, batch_size: 64, clip: 0.064}
      - {epochs: 1, batch_size: 64, clip: 0.32}
      - {epochs: 3, batch_size: 16, clip: 0.16}
      - {epochs: 4, batch_size: 64, clip: 0.32}
      - {epochs: 2, batch_size: 16, clip: 0.016}
      - {epochs: 3, batch_size: 16, clip: 0.016}
      - {epochs: 3, batch_size: 64, clip: 0.64}
      - {epochs: 4, batch_size: 64, clip: 0.064}
      - {epochs: 3, batch_size: 64, clip: 0.064}
      - {epochs: 2, batch_size: 64, clip: 0.64}
      - {epochs: 2, batch_size: 16, clip: 0.08}
      - {epochs: 1, batch_size: 16, clip: 0.16}
      - {epochs: 3, batch_size: 16, clip: 0.08}
      - {epochs: 1, batch_size: 64, clip: 0.064}
      - {epochs: 1, batch_size: 16, clip: 0.08}
      - {epochs: 5, batch_size: 64, clip: 0.32}
      - {epochs: 1, batch_size: 64, clip: 0.64}
      - {epochs: 5, batch_size: 64, clip: 0.064}
      - {epochs: 2, batch_size: 64, clip: 0.32}
      - {epochs: 3, batch_size: 64, clip: 0.32}
      - {epochs: 1, batch_size: 16, clip: 0.016}
      - {epochs: 2, batch_size: 16, clip: 0.16}
      - {epochs: 5, batch_size: 64, clip: 0.64}
      - {epochs: 4, batch_size: 64, clip: 0.64}
    half:
      - {epochs: 42, batch_size: 64, clip: 0.64}
      - {epochs: 50, batch_size: 64, clip: 0.64}
      - {epochs: 33, batch_size: 64, clip: 0.64}
      - {epochs: 28, batch_size: 64, clip: 0.64}
      - {epochs: 23, batch_size: 64, clip: 0.64}
      - {epochs: 17, batch_size: 64, clip: 0.64}
      - {epochs: 105, batch_size: 32, clip: 0.32}
      - {epochs: 88, batch_size: 32, clip: 0.32}
      - {epochs: 68, batch_size: 32, clip: 0.32}
      - {epochs: 59, batch_size: 32, clip: 0.32}
      - {epochs: 49, batch_size: 32, clip: 0.32}
      - {epochs: 37, batch_size: 32, clip: 0.32}
