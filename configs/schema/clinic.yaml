format: 2
target: readmitted
columns:
  age: {kind: integer, bounds: [18, 95], special: [], missing: []}
  sex: {kind: category, categories: [female, male]}
  smoker: {kind: category, categories: [no, yes]}
  ward: {kind: category, categories: [day, general, surgery, cardiology]}
  admitted: {kind: date, bounds: [2020-01-01, 2023-12-31], special: [], missing: [], format: "%Y-%m-%d"}
  days: {kind: integer, bounds: [1, 21], special: [], missing: []}
  bmi: {kind: real, bounds: [15, 50], special: [], missing: [""], decimals: 1}
  charge: {kind: integer, bounds: [0, 20000], special: [0], missing: []}
  readmitted: {kind: category, categories: [no, yes]}
