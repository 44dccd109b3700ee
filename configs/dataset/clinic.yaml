target: ppds_bench.kinds.tables.clinic:clinic
label: Clinic
summary: Made-up hospital stays; no download
order: 80
groups: []
takes: [tables]
size: 8000
samples: 8000
