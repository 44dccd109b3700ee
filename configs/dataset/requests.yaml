target: ppds_bench.kinds.text.made_up:requests
label: Requests
summary: Made-up requests to a shop, in four classes; no download
order: 210
groups: []
takes: [text]
size: 1200
samples: 1200
columns: [text, label]
classes: [account, delivery, refund, repair]
