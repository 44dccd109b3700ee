# Linked AIM beside its baseline, on people and on traces. `ppds experiment linked` runs them.
datasets: [nafld, foursquare]
budgets: [10, 1]
seeds: 3
settings: {metrics: [default], tuned: false}

methods:
  linked_aim:
  independent:

tables:
  linked: {score: [tvd_1, children, parent_child, transitions]}
