# The SoK's grid, its winners first. Each of its noise levels is given as the steps that it allows
# under Renyi accounting, up to the authors' 100,000; the noise then follows from eps.
# `scale` maps its MNIST winner at eps 10 to each profile's default.
scale:
  fast: {steps: 0.243, clip: 7.27}
  smoke: {steps: 0.0016, clip: 7.27}
for_records: {batch_size: 60000}

scenarios:
  non_private:
    - {steps: 25000, batch_size: 600, clip: 1.1}
  eps10:
    - {steps: 28563, batch_size: 600, clip: 1.1}
    - {steps: 28563, batch_size: 600, clip: 0.9}
    - {steps: 100000, batch_size: 256, clip: 1.1}
    - {steps: 100000, batch_size: 256, clip: 0.9}
    - {steps: 8510, batch_size: 600, clip: 1.1}
    - {steps: 49463, batch_size: 256, clip: 1.1}
    - {steps: 8510, batch_size: 600, clip: 0.9}
    - {steps: 49463, batch_size: 256, clip: 0.9}
    - {steps: 254, batch_size: 600, clip: 1.1}
    - {steps: 1698, batch_size: 256, clip: 1.1}
    - {steps: 254, batch_size: 600, clip: 0.9}
    - {steps: 1698, batch_size: 256, clip: 0.9}
  eps1:
    - {steps: 28324, batch_size: 256, clip: 0.8}
    - {steps: 51811, batch_size: 256, clip: 0.8}
    - {steps: 9375, batch_size: 600, clip: 0.9}
    - {steps: 28324, batch_size: 256, clip: 0.9}
    - {steps: 46769, batch_size: 128, clip: 0.9}
    - {steps: 100000, batch_size: 128, clip: 0.8}
    - {steps: 11566, batch_size: 256, clip: 0.8}
    - {steps: 46769, batch_size: 128, clip: 0.8}
    - {steps: 51811, batch_size: 256, clip: 0.9}
    - {steps: 9375, batch_size: 600, clip: 0.8}
    - {steps: 5098, batch_size: 600, clip: 0.8}
    - {steps: 5098, batch_size: 600, clip: 0.9}
    - {steps: 11566, batch_size: 256, clip: 0.9}
    - {steps: 100000, batch_size: 128, clip: 0.9}
  eps0.2:
    - {steps: 32773, batch_size: 128, clip: 0.7}
    - {steps: 100000, batch_size: 32, clip: 0.5}
    - {steps: 42936, batch_size: 128, clip: 0.5}
    - {steps: 100000, batch_size: 32, clip: 0.7}
    - {steps: 100000, batch_size: 64, clip: 0.5}
    - {steps: 32773, batch_size: 128, clip: 0.5}
    - {steps: 66229, batch_size: 64, clip: 0.7}
    - {steps: 16512, batch_size: 128, clip: 0.7}
    - {steps: 100000, batch_size: 64, clip: 0.7}
    - {steps: 42936, batch_size: 128, clip: 0.7}
    - {steps: 66229, batch_size: 64, clip: 0.5}
    - {steps: 16512, batch_size: 128, clip: 0.5}
    - {steps: 23965, batch_size: 128, clip: 0.7}
    - {steps: 96039, batch_size: 64, clip: 0.7}
    - {steps: 96039, batch_size: 64, clip: 0.5}
    - {steps: 23965, batch_size: 128, clip: 0.5}
  half:
    - {steps: 31117, batch_size: 600, clip: 0.9}
    - {steps: 31117, batch_size: 600, clip: 0.8}
    - {steps: 56, batch_size: 600, clip: 0.8}
    - {steps: 39351, batch_size: 256, clip: 0.8}
    - {steps: 49463, batch_size: 128, clip: 0.9}
    - {steps: 6989, batch_size: 600, clip: 0.9}
    - {steps: 39351, batch_size: 256, clip: 0.9}
    - {steps: 49463, batch_size: 128, clip: 1.1}
    - {steps: 31117, batch_size: 600, clip: 1.1}
    - {steps: 363, batch_size: 256, clip: 1.1}
    - {steps: 1698, batch_size: 128, clip: 0.9}
    - {steps: 11842, batch_size: 256, clip: 0.8}
    - {steps: 11842, batch_size: 256, clip: 0.9}
    - {steps: 100000, batch_size: 128, clip: 1.1}
    - {steps: 363, batch_size: 256, clip: 0.8}
    - {steps: 100000, batch_size: 256, clip: 0.8}
    - {steps: 100000, batch_size: 128, clip: 0.9}
    - {steps: 1698, batch_size: 128, clip: 1.1}
    - {steps: 56, batch_size: 600, clip: 0.9}
    - {steps: 100000, batch_size: 128, clip: 0.8}
    - {steps: 363, batch_size: 256, clip: 0.9}
    - {steps: 56, batch_size: 600, clip: 1.1}
    - {steps: 6989, batch_size: 600, clip: 0.8}
    - {steps: 49463, batch_size: 128, clip: 0.8}
    - {steps: 1968, batch_size: 600, clip: 1.1}
    - {steps: 1968, batch_size: 600, clip: 0.8}
    - {steps: 100000, batch_size: 256, clip: 1.1}
    - {steps: 39351, batch_size: 256, clip: 1.1}
    - {steps: 1968, batch_size: 600, clip: 0.9}
    - {steps: 100000, batch_size: 256, clip: 0.9}
    - {steps: 11842, batch_size: 256, clip: 1.1}
    - {steps: 1698, batch_size: 128, clip: 0.8}
    - {steps: 6989, batch_size: 600, clip: 1.1}
