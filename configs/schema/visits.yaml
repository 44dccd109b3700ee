# The public schema of dataset=visits, which is made up.
format: 4
target: ill
tables:
  patients:
    key: patient
    columns:
      age: {kind: integer, bounds: [20, 90], special: [], missing: []}
      ill: {kind: category, categories: ["no", "yes"]}
  visits:
    key: visit
    parent: patients
    order: day
    columns:
      day: {kind: date, bounds: [2020-01-01, 2023-12-31], format: "%Y-%m-%d", special: [], missing: []}
      pulse: {kind: integer, bounds: [40, 120], special: [], missing: [""]}
  tests:
    parent: visits
    series: test
    columns:
      test: {kind: category, categories: [glucose, sodium]}
      result: {kind: real, bounds: [0, 160], decimals: 1, special: [], missing: []}
  walks:
    parent: patients
    order: minute
    columns:
      minute: {kind: integer, bounds: [0, 60], special: [], missing: []}
      lat: {kind: latitude, bounds: [50, 51], special: [], missing: []}
      lon: {kind: longitude, bounds: [7, 8], special: [], missing: []}
