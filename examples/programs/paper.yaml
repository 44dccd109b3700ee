methods:
  aim:
  mst:
  dpmm: {name: MST by dpmm}
datasets: [clinic]
budgets: [1]
seeds: 3

tables:
  programs: {score: [auroc, tvd_2, seconds]}
