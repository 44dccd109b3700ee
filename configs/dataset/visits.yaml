target: ppds_bench.kinds.linked.visits:visits
label: Visits
summary: Made-up patients with visits, tests and a walk; no download
order: 130
groups: []
takes: [linked]
size: 4000
samples: 4000
