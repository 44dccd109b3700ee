# The SoK's tables, and every other cell that results/store keeps. `ppds experiment sok` runs those
# that today's code has not made yet, which takes many hours: look at --dry-run first.
datasets: [mnist, fashion_mnist]
budgets: [non_private, eps10, eps1, eps0.2, half]
settings: {classifiers: [all], metrics: [default], tuned: false}

methods:
  noise: {budgets: [eps10]}
  real: {budgets: [non_private]}
  all:
    tune: {budgets: [eps10, eps1], settings: {grid: short, protocol: short, repeats: 3}}
    settings: {tuned: true}   # the other budgets run the nearest winner, which ships with ppds

  # A variant of GS-WGAN that trains no critic. Its winners do not ship, so they are typed here.
  gs_wgan-nearest:
    <<: &nearest {method: gs_wgan, name: GS-WGAN (closed-form critic)}
    budgets: [eps10, eps1]
    tune: {settings: {grid: short, protocol: short, repeats: 3}}
    settings: {method.critic: nearest}
  gs_wgan-nearest-mnist-non_private:
    <<: *nearest
    datasets: [mnist]
    budgets: [non_private]
    settings: {method.critic: nearest, method.learning_rate: 0.01}
  gs_wgan-nearest-mnist-eps0.2:
    <<: *nearest
    datasets: [mnist]
    budgets: [eps0.2]
    settings: {method.critic: nearest, method.iterations: 1000}
  gs_wgan-nearest-mnist-half:
    <<: *nearest
    datasets: [mnist]
    budgets: [half]
    settings: {method.critic: nearest, method.learning_rate: 0.004}
  gs_wgan-nearest-fashion_mnist-non_private:
    <<: *nearest
    datasets: [fashion_mnist]
    budgets: [non_private]
    settings: {method.critic: nearest, method.iterations: 1500}
  gs_wgan-nearest-fashion_mnist-eps0.2:
    <<: *nearest
    datasets: [fashion_mnist]
    budgets: [eps0.2]
    settings: {method.critic: nearest, method.learning_rate: 0.003}
  gs_wgan-nearest-fashion_mnist-half:
    <<: *nearest
    datasets: [fashion_mnist]
    budgets: [half]
    settings: {method.critic: nearest, method.iterations: 3500}

  dp_gmm-attacks: &attacks
    method: dp_gmm
    name: DP-GMM
    datasets: [mnist]
    budgets: [non_private, eps10]
    settings: {classifiers: [], metrics: [membership]}
  dp_merf-attacks: {<<: *attacks, method: dp_merf, name: DP-MERF}
  dp_cgan-attacks: {<<: *attacks, method: dp_cgan, name: DP-CGAN}
  dpgan-attacks: {<<: *attacks, method: dpgan, name: DPGAN}
  gs_wgan-attacks: {<<: *attacks, method: gs_wgan, name: GS-WGAN}
  gs_wgan-attacks-nearest:
    <<: [*nearest, *attacks]
    settings: {classifiers: [], metrics: [membership], method.critic: nearest}
  dp_sinkhorn-attacks: {<<: *attacks, method: dp_sinkhorn, name: DP-Sinkhorn}
  dpgen-attacks: {<<: *attacks, method: dpgen, name: DPGEN}

  # The authors' settings, wherever two cores can run them.
  dpgan-authors: &authors
    method: dpgan
    name: DPGAN
    datasets: [mnist]
    budgets: [eps10, eps1]
    settings: &theirs
      {profile: paper, noise: authors, classifiers: [cnn, mlp, lda], evaluation.cnn_rates: [0.02]}
  dp_cgan-authors:
    {<<: *authors, method: dp_cgan, name: DP-CGAN, budgets: [non_private, eps10, eps1, half]}
  # Two ways in which the SoK's DP-CGAN may have differed.
  dp_cgan-authors-adam:
    <<: *authors
    method: dp_cgan
    name: DP-CGAN, Adam and no clipping
    budgets: [non_private]
    settings:
      <<: *theirs
      method.always_clip: false
      method.discriminator_optimiser: adam
      method.discriminator_learning_rate: 0.001
  dp_cgan-authors-longer:
    <<: *authors
    method: dp_cgan
    name: DP-CGAN, more steps
    budgets: [eps10]
    settings: {<<: *theirs, method.steps: 32568}
  dp_merf-authors: {method: dp_merf, name: DP-MERF, settings: {<<: *theirs, evaluation.cnn_epochs: 10}}

  # From the authors' settings to ours. Each step adds to the one before.
  dp_merf-step-authors: &step
    method: dp_merf
    datasets: [mnist]
    budgets: [eps10]
    settings:
      <<: &paper
        <<: &fast {classifiers: [cnn], evaluation.cnn_epochs: 10, evaluation.cnn_rates: [0.02]}
        profile: paper
      noise: authors
  dp_merf-step-accounting: {<<: *step, settings: *paper}
  dp_merf-step-schedule: {<<: *step, settings: *paper}
  dp_merf-step-tuning: {<<: *step, settings: {<<: *paper, method.bandwidth: 0.03}}
  dp_merf-step-generator: {<<: *step, settings: *fast}

  dpgan-step-authors: &dpgan {<<: *step, method: dpgan}
  dpgan-step-accounting: {<<: *dpgan, settings: *paper}
  dpgan-step-schedule:
    <<: *dpgan
    settings:
      <<: *paper
      method: &dpgan_schedule {epochs: 80, batch_size: null, fakes: 64, critic_steps: 3}
  dpgan-step-tuning:
    <<: *dpgan
    settings:
      <<: *paper
      method:
        <<: *dpgan_schedule
        clip: 12
        critic_hidden: [64]
        critic_learning_rate: 0.002
        clamp: 0.05
        signed_pixels: false
  dpgan-step-generator: {<<: *dpgan, settings: *fast}

  dp_cgan-step-authors: &dp_cgan {<<: *step, method: dp_cgan}
  dp_cgan-step-accounting:
    <<: *dp_cgan
    settings: {<<: *paper, method: &clipping {clip: 2.2, clip_tensors: true}}
  dp_cgan-step-schedule:
    <<: *dp_cgan
    settings:
      <<: *paper
      method:
        <<: [*clipping, &dp_cgan_schedule {steps: 6000, batch_size: null, fakes: 128, discriminator_steps: 5}]
  dp_cgan-step-tuning:
    <<: *dp_cgan
    settings:
      <<: *paper
      method:
        <<: *dp_cgan_schedule
        clip: 8
        discriminator_optimiser: adam
        discriminator_learning_rate: 0.002
        label_weight: 10
        momentum: 0.5
  dp_cgan-step-generator: {<<: *dp_cgan, settings: *fast}

tables:
  cnn: {methods: [all, real], score: cnn}
  non-private: &thirteen {methods: [all], budgets: [non_private], score: [all, is, frechet]}
  eps10: {<<: *thirteen, budgets: [eps10]}
  eps1: {<<: *thirteen, budgets: [eps1]}
  eps02: {<<: *thirteen, budgets: [eps0.2]}
  half: {<<: *thirteen, budgets: [half]}
  seconds: {methods: [all], score: seconds}
  authors: {methods: [dp_merf-authors, dp_cgan-authors, dpgan-authors], score: cnn}

figures:
  epsilon: {kind: epsilon, methods: [all, real]}
  time: {kind: time, methods: [all]}
  samples: {kind: samples, methods: [all], budgets: [eps10, eps1, eps0.2]}
  roc:
    kind: roc
    methods:
      - dp_gmm-attacks
      - dp_merf-attacks
      - dp_cgan-attacks
      - dpgan-attacks
      - gs_wgan-attacks
      - dp_sinkhorn-attacks
      - dpgen-attacks
