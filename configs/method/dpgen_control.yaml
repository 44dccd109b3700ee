extends: dpgen
target: ppds_bench.kinds.images.methods.dpgen.DPGENControl
label: DPGEN control
summary: "Control: pure noise under DPGEN's labeller; no DP guarantee"
order: 80
groups: []
seconds: 140
