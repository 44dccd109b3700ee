# A row is one stroke of a capital letter. The bounds are round numbers, and are taken as public.
format: 4
target: Class
columns:
  V1: {kind: integer, bounds: [0, 7], special: [], missing: []}     # the stroke's number
  V2: {kind: integer, bounds: [0, 50], special: [], missing: []}    # x and y of its start
  V3: {kind: integer, bounds: [0, 65], special: [], missing: []}
  V4: {kind: integer, bounds: [0, 50], special: [], missing: []}    # x and y of its end
  V5: {kind: integer, bounds: [-5, 65], special: [], missing: []}
  V6: {kind: real, bounds: [0, 55], special: [], missing: [], decimals: 2}    # its length
  V7: {kind: real, bounds: [10, 80], special: [], missing: [], decimals: 2}   # the letter's diagonal
  Class: {kind: category, categories: ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10"]}
