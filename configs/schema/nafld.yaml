# The public schema of dataset=nafld. Days count from each person's entry into the study.
format: 4
target: status
tables:
  people:
    key: id
    columns:
      age: {kind: integer, bounds: [18, 100], special: [], missing: []}
      male: {kind: integer, bounds: [0, 1], special: [], missing: []}
      weight: {kind: real, bounds: [30, 200], decimals: 1, special: [], missing: ["", NA]}
      height: {kind: integer, bounds: [120, 215], special: [], missing: ["", NA]}
      bmi: {kind: real, bounds: [10, 70], decimals: 1, special: [], missing: ["", NA]}
      case.id: id
      futime: {kind: integer, bounds: [0, 7500], special: [], missing: []}
      status: {kind: category, categories: ["0", "1"]}
  labs:
    parent: people
    order: days
    series: test
    columns:
      days: {kind: integer, bounds: [-8000, 7500], special: [], missing: []}
      test: {kind: category, categories: [chol, dbp, fib4, hdl, sbp, smoke]}
      value: {kind: real, bounds: [0, 400], decimals: 1, special: [0, 1], missing: []}
  events:
    parent: people
    order: days
    series: event
    columns:
      days: {kind: integer, bounds: [-12000, 7500], special: [0], missing: []}
      event:
        kind: category
        categories:
          [MI, afib, ang/isc, cardiac arrest, diabetes, dyslipidemia, heart failure, htn, nafld, stroke]
