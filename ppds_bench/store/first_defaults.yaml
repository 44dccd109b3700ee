# An interrupted fit of format 1 recorded no settings. These are the defaults that it had, where
# today's differ: for `fast` and `smoke` alike, for `fast` alone, and for `fast` by scenario.
dpgan:
  both: {generator: linear}
dp_cgan:
  both: {generator: linear}
dp_merf:
  both:
    {bandwidth: 0.08, generator: authors, code_size: 5, learning_rate: 0.01, averaging: 0.0,
     black: 0.0}
gs_wgan:
  both: {generator: linear, critic: small, code_size: 24, learning_rate: 0.004, averaging: 0.9995}
  fast: {iterations: 20000, batch_size: 32, critics: 1000}
  non_private: {iterations: 5000, critics: 100, averaging: 0.998}
  eps1: {iterations: 4000, batch_size: 16, grid: 10, code_size: 8, averaging: 0.999}
  eps0.2: {iterations: 2000, grid: 10, code_size: 8, averaging: 0.998}
dp_sinkhorn:
  both:
    {generator: linear, batches: 1, mirrors: 0, coarse: false, code_size: 16, learning_rate: 0.004,
     averaging: 0.9999}
  fast: {steps: 60000, batch_size: 60, fakes: 30}
  non_private:
    {steps: 3000, batch_size: 300, fakes: 200, debias: 1.0, learning_rate: 0.02, averaging: 0.995}
  eps1: {steps: 30000, batch_size: 20, fakes: 10, code_size: 8}
  eps0.2: {steps: 30000, batch_size: 20, fakes: 10, code_size: 8, grid: 10}
