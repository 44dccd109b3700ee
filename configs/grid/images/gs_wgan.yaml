# The SoK's grid, its winners first. The noise follows from eps.
scale:
  fast: {iterations: 0.35, batch_size: 6.25}
  smoke: {iterations: 0.002, batch_size: 0.25}

scenarios:
  non_private:
    - {iterations: 20000, batch_size: 32}
  eps10:
    - {iterations: 20000, batch_size: 32}
    - {iterations: 10000, batch_size: 64}
    - {iterations: 10000, batch_size: 32}
  eps1:
    - {iterations: 4000, batch_size: 16}
    - {iterations: 6000, batch_size: 32}
    - {iterations: 4000, batch_size: 12}
    - {iterations: 3000, batch_size: 16}
    - {iterations: 2000, batch_size: 32}
    - {iterations: 4000, batch_size: 32}
    - {iterations: 5000, batch_size: 32}
    - {iterations: 7000, batch_size: 32}
  eps0.2:
    - {iterations: 200, batch_size: 16}
    - {iterations: 500, batch_size: 32}
    - {iterations: 500, batch_size: 16}
    - {iterations: 800, batch_size: 16}
    - {iterations: 1000, batch_size: 16}
    - {iterations: 200, batch_size: 32}
  half:
    - {iterations: 20000, batch_size: 32}
    - {iterations: 10000, batch_size: 64}
    - {iterations: 10000, batch_size: 32}
