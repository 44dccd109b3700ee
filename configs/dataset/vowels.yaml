target: ppds_bench.kinds.speech.vowels:vowels
label: Vowels
summary: Three made-up vowels by twelve made-up speakers; no download
order: 310
groups: []
takes: [speech]
rate: 8000
seconds: 0.5
classes: [ah, ee, oo]
size: 480
samples: 480
