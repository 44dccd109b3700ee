# From NIST's data dictionary. PUMA and INDP list the codes that the public files have.
format: 4
target: PINCP
columns:
  PUMA: {kind: category, categories: [01-01301, 06-07502, 06-08507, 08-00803, 13-04600, 17-03529,
    17-03531, 19-01700, 24-01004, 26-02702, 28-01100, 29-01901, 30-00600, 32-00405, 36-03710,
    36-04010, 38-00100, 40-00200, 51-01301, 51-51255]}
  AGEP: {kind: integer, bounds: [0, 99], special: [], missing: []}
  SEX: {kind: category, categories: [1, 2]}
  MSP: {kind: category, categories: [1, 2, 3, 4, 5, 6, N]}
  HISP: {kind: category, categories: [0, 1, 2, 3, 4]}
  RAC1P: {kind: category, categories: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
  NOC: {kind: integer, bounds: [0, 19], special: [], missing: [N]}
  NPF: {kind: integer, bounds: [2, 20], special: [], missing: [N]}
  HOUSING_TYPE: {kind: category, categories: [1, 2, 3]}
  OWN_RENT: {kind: category, categories: [0, 1, 2]}
  DENSITY: {kind: real, bounds: [16.3, 52864.7], special: [], missing: [], decimals: 1}
  INDP: {kind: category, categories: [N, 170, 180, 190, 270, 280, 290, 370, 380, 390, 470, 490, 570,
    580, 590, 670, 680, 690, 770, 1070, 1080, 1090, 1170, 1180, 1190, 1270, 1280, 1290, 1370, 1390,
    1480, 1590, 1670, 1691, 1770, 1790, 1870, 1880, 1890, 1990, 2070, 2090, 2170, 2180, 2190, 2270,
    2280, 2290, 2370, 2380, 2390, 2480, 2490, 2570, 2590, 2670, 2680, 2690, 2770, 2780, 2870, 2880,
    2890, 2970, 2980, 2990, 3070, 3080, 3095, 3170, 3180, 3291, 3365, 3370, 3380, 3390, 3470, 3490,
    3570, 3580, 3590, 3670, 3680, 3690, 3770, 3780, 3790, 3875, 3895, 3960, 3970, 3980, 3990, 4070,
    4080, 4090, 4170, 4180, 4195, 4265, 4270, 4280, 4290, 4370, 4380, 4390, 4470, 4480, 4490, 4560,
    4570, 4580, 4585, 4590, 4670, 4680, 4690, 4770, 4780, 4795, 4870, 4880, 4890, 4971, 4972, 4980,
    4990, 5070, 5080, 5090, 5170, 5180, 5190, 5275, 5280, 5295, 5370, 5381, 5391, 5470, 5480, 5490,
    5570, 5580, 5593, 5670, 5680, 5690, 5790, 6070, 6080, 6090, 6170, 6180, 6190, 6270, 6280, 6290,
    6370, 6380, 6390, 6470, 6480, 6490, 6570, 6590, 6670, 6672, 6680, 6690, 6695, 6770, 6780, 6870,
    6880, 6890, 6970, 6991, 6992, 7071, 7072, 7080, 7181, 7190, 7270, 7280, 7290, 7370, 7380, 7390,
    7460, 7470, 7480, 7490, 7570, 7580, 7590, 7670, 7680, 7690, 7770, 7780, 7790, 7860, 7870, 7880,
    7890, 7970, 7980, 7990, 8070, 8080, 8090, 8170, 8180, 8191, 8192, 8270, 8290, 8370, 8380, 8390,
    8470, 8561, 8562, 8563, 8564, 8570, 8580, 8590, 8660, 8670, 8680, 8690, 8770, 8780, 8790, 8870,
    8891, 8970, 8980, 8990, 9070, 9080, 9090, 9160, 9170, 9180, 9190, 9290, 9370, 9380, 9390, 9470,
    9480, 9490, 9570, 9590, 9670, 9680, 9690, 9770, 9780, 9790, 9920]}
  INDP_CAT: {kind: category, categories: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
    17, 18, N]}
  EDU: {kind: category, categories: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, N]}
  PINCP: {kind: integer, bounds: [-9000, 1341000], special: [0], missing: [N]}
  PINCP_DECILE: {kind: category, categories: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, N], predicts: false}
  POVPIP: {kind: integer, bounds: [0, 501], special: [0, 501], missing: [N], predicts: false}
  DVET: {kind: category, categories: [1, 2, 3, 4, 5, 6, N]}
  DREM: {kind: category, categories: [1, 2, N]}
  DPHY: {kind: category, categories: [1, 2, N]}
  DEYE: {kind: category, categories: [1, 2]}
  DEAR: {kind: category, categories: [1, 2]}
  PWGTP: {kind: integer, bounds: [1, 9999], special: [], missing: []}
  WGTP: {kind: integer, bounds: [0, 9999], special: [0], missing: []}
rules:  # Who is asked each question.
  - {if: AGEP < 3, then: EDU == "N"}
  - {if: AGEP >= 3, then: EDU != "N"}
  - {if: AGEP < 5, then: DREM == "N" and DPHY == "N"}
  - {if: AGEP >= 5, then: DREM != "N" and DPHY != "N"}
  - {if: AGEP < 15, then: MSP == "N" and missing(PINCP) and PINCP_DECILE == "N"}
  - {if: AGEP >= 15, then: MSP != "N" and not missing(PINCP) and PINCP_DECILE != "N"}
  - {if: AGEP < 16, then: INDP == "N" and INDP_CAT == "N"}
  - {if: AGEP < 17, then: DVET == "N"}
  - {if: INDP_CAT == "N", then: INDP == "N"}
  - {if: INDP_CAT != "N", then: INDP != "N"}
  - if: HOUSING_TYPE != "1"
    then: OWN_RENT == "0" and missing(NOC) and missing(NPF) and WGTP == 0
  - {if: HOUSING_TYPE == "1", then: OWN_RENT != "0" and not missing(NOC) and WGTP > 0}
  - {if: not missing(NPF), then: NOC < NPF}
