target: ppds_bench.kinds.linked.public_datasets:foursquare
label: Foursquare
summary: Weekly traces in New York; the unit is a trip, not a person (Yang et al., as Rao et al. prepared them)
order: 120
groups: [linked]
takes: [linked]
size: 2052
samples: 2052
cite: |
  @article{yang2015foursquare,
    author = {Yang, Dingqi and Zhang, Daqing and Zheng, Vincent W. and Yu, Zhiyong},
    title = {Modeling User Activity Preference by Leveraging User Spatial Temporal Characteristics in {LBSNs}},
    journal = {IEEE Transactions on Systems, Man, and Cybernetics: Systems},
    volume = {45},
    number = {1},
    pages = {129--142},
    year = {2015},
  }
