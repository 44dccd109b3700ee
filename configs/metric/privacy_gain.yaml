target: ppds_bench.evaluation.membership.gain:PRIVACY_GAIN
order: 475
groups: []
takes: all
images: {groups: [faces]}
