# The categories are those of adult.names. The bounds are taken as public.
format: 4
target: income
columns:
  age: {kind: integer, bounds: [17, 90], special: [], missing: []}
  workclass: {kind: category, categories: ["?", Federal-gov, Local-gov, Never-worked, Private,
    Self-emp-inc, Self-emp-not-inc, State-gov, Without-pay]}
  fnlwgt: {kind: integer, bounds: [0, 1499999], special: [], missing: []}
  education: {kind: category, categories: [10th, 11th, 12th, 1st-4th, 5th-6th, 7th-8th, 9th,
    Assoc-acdm, Assoc-voc, Bachelors, Doctorate, HS-grad, Masters, Preschool, Prof-school,
    Some-college]}
  education-num: {kind: integer, bounds: [1, 16], special: [], missing: []}
  marital-status: {kind: category, categories: [Divorced, Married-AF-spouse, Married-civ-spouse,
    Married-spouse-absent, Never-married, Separated, Widowed]}
  occupation: {kind: category, categories: ["?", Adm-clerical, Armed-Forces, Craft-repair,
    Exec-managerial, Farming-fishing, Handlers-cleaners, Machine-op-inspct, Other-service,
    Priv-house-serv, Prof-specialty, Protective-serv, Sales, Tech-support, Transport-moving]}
  relationship: {kind: category, categories: [Husband, Not-in-family, Other-relative, Own-child,
    Unmarried, Wife]}
  race: {kind: category, categories: [Amer-Indian-Eskimo, Asian-Pac-Islander, Black, Other, White]}
  sex: {kind: category, categories: [Female, Male]}
  capital-gain: {kind: integer, bounds: [0, 99999], special: [0, 99999], missing: []}
  capital-loss: {kind: integer, bounds: [0, 4999], special: [0], missing: []}
  hours-per-week: {kind: integer, bounds: [1, 99], special: [], missing: []}
  native-country: {kind: category, categories: ["?", Cambodia, Canada, China, Columbia, Cuba,
    Dominican-Republic, Ecuador, El-Salvador, England, France, Germany, Greece, Guatemala, Haiti,
    Holand-Netherlands, Honduras, Hong, Hungary, India, Iran, Ireland, Italy, Jamaica, Japan, Laos,
    Mexico, Nicaragua, "Outlying-US(Guam-USVI-etc)", Peru, Philippines, Poland, Portugal,
    Puerto-Rico, Scotland, South, Taiwan, Thailand, "Trinadad&Tobago", United-States, Vietnam,
    Yugoslavia]}
  income: {kind: category, categories: ["<=50K", ">50K"]}
rules:
  - {if: 'workclass == "?"', then: 'occupation == "?"'}
  - if: relationship in ["Husband", "Wife"]
    then: col("marital-status") in ["Married-civ-spouse", "Married-AF-spouse"]
  # Three training rows break one of the next two, and are left out.
  - {if: relationship == "Husband", then: sex == "Male"}
  - {if: relationship == "Wife", then: sex == "Female"}
  - {if: education == "Preschool", then: col("education-num") == 1}
  - {if: education == "1st-4th", then: col("education-num") == 2}
  - {if: education == "5th-6th", then: col("education-num") == 3}
  - {if: education == "7th-8th", then: col("education-num") == 4}
  - {if: education == "9th", then: col("education-num") == 5}
  - {if: education == "10th", then: col("education-num") == 6}
  - {if: education == "11th", then: col("education-num") == 7}
  - {if: education == "12th", then: col("education-num") == 8}
  - {if: education == "HS-grad", then: col("education-num") == 9}
  - {if: education == "Some-college", then: col("education-num") == 10}
  - {if: education == "Assoc-voc", then: col("education-num") == 11}
  - {if: education == "Assoc-acdm", then: col("education-num") == 12}
  - {if: education == "Bachelors", then: col("education-num") == 13}
  - {if: education == "Masters", then: col("education-num") == 14}
  - {if: education == "Prof-school", then: col("education-num") == 15}
  - {if: education == "Doctorate", then: col("education-num") == 16}
