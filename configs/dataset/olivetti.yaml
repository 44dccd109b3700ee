target: ppds_bench.kinds.images.olivetti:olivetti
label: Olivetti faces
summary: Faces of 40 people, each a class; the unit is a photograph, not a person (AT&T Laboratories Cambridge)
order: 35
groups: []
shape: [1, 64, 64]
classes:
  [p01, p02, p03, p04, p05, p06, p07, p08, p09, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19, p20,
  p21, p22, p23, p24, p25, p26, p27, p28, p29, p30, p31, p32, p33, p34, p35, p36, p37, p38, p39, p40]
size: 320
samples: 2000
warp_strength: 0.3

cite: |
  @misc{att1994faces,
    author = {{AT\&T Laboratories Cambridge}},
    title = {The Database of Faces},
    year = {1994},
  }
