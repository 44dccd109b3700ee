target: ppds_bench.kinds.tables.methods.pate_gan.PateGAN
version: 1
label: PATE-GAN
summary: GAN whose critic learns from the noised votes of secret teachers
order: 84
groups: [tables]
takes: [tables]
seconds: 30
departures:
  - {mark: learnt bins}
  - {mark: Gaussian noise}
  - {mark: soft labels}
  - {mark: anchored to counts, unless: {anchor: 0}}
settings:
  bins: 32                # about how many a column of numbers is cut into
  columns_share: 0.15     # of the budget, for the counts of single columns
  rows_per_teacher: 60
  rounds: 200
  batch_size: 128         # generated rows that the teachers vote on in a round
  hidden: 128
  teacher_rate: 0.01
  student_steps: 3
  student_rate: 0.01
  generator_rate: 0.0003
  anchor: 0.7             # how firmly the generator keeps to the single columns' noised counts
profiles:
  paper: {rounds: 2000, batch_size: 128, anchor: 0.0}
  smoke: {rounds: 12, batch_size: 8, hidden: 16}
cite: |
  @inproceedings{jordon2019pategan,
    author = {Jordon, James and Yoon, Jinsung and van der Schaar, Mihaela},
    title = {{PATE-GAN}: Generating Synthetic Data with Differential Privacy Guarantees},
    booktitle = {ICLR},
    year = {2019},
  }
