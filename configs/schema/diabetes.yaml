# The dataset has no full code book, so the lists are those of the public file, taken as public.
format: 4
target: readmitted
unit: patient_nbr
columns:
  encounter_id: id
  patient_nbr: id
  race: {kind: category, categories: ["?", AfricanAmerican, Asian, Caucasian, Hispanic, Other]}
  gender: {kind: category, categories: [Female, Male, "Unknown/Invalid"]}
  age: {kind: category, categories: ["[0-10)", "[10-20)", "[20-30)", "[30-40)", "[40-50)",
    "[50-60)", "[60-70)", "[70-80)", "[80-90)", "[90-100)"]}
  weight: {kind: category, categories: [">200", "?", "[0-25)", "[100-125)", "[125-150)",
    "[150-175)", "[175-200)", "[25-50)", "[50-75)", "[75-100)"]}
  admission_type_id: {kind: category, categories: [1, 2, 3, 4, 5, 6, 7, 8]}
  discharge_disposition_id: {kind: category, categories: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
    14, 15, 16, 17, 18, 19, 20, 22, 23, 24, 25, 27, 28]}
  admission_source_id: {kind: category, categories: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 17,
    20, 22, 25]}
  time_in_hospital: {kind: integer, bounds: [1, 14], special: [], missing: []}
  payer_code: {kind: category, categories: ["?", BC, CH, CM, CP, DM, FR, HM, MC, MD, MP, OG, OT, PO,
    SI, SP, UN, WC]}
  medical_specialty: {kind: category, categories: ["?", AllergyandImmunology, Anesthesiology,
    Anesthesiology-Pediatric, Cardiology, Cardiology-Pediatric, DCPTEAM, Dentistry, Dermatology,
    "Emergency/Trauma", Endocrinology, Endocrinology-Metabolism, "Family/GeneralPractice",
    Gastroenterology, Gynecology, Hematology, "Hematology/Oncology", Hospitalist,
    InfectiousDiseases, InternalMedicine, Nephrology, Neurology, Neurophysiology,
    "Obsterics&Gynecology-GynecologicOnco", Obstetrics, ObstetricsandGynecology, Oncology,
    Ophthalmology, Orthopedics, Orthopedics-Reconstructive, Osteopath, Otolaryngology,
    OutreachServices, Pathology, Pediatrics, Pediatrics-AllergyandImmunology,
    Pediatrics-CriticalCare, Pediatrics-EmergencyMedicine, Pediatrics-Endocrinology,
    Pediatrics-Hematology-Oncology, Pediatrics-InfectiousDiseases, Pediatrics-Neurology,
    Pediatrics-Pulmonology, Perinatology, PhysicalMedicineandRehabilitation, PhysicianNotFound,
    Podiatry, Proctology, Psychiatry, Psychiatry-Addictive, "Psychiatry-Child/Adolescent",
    Psychology, Pulmonology, Radiologist, Radiology, Resident, Rheumatology, Speech, SportsMedicine,
    Surgeon, Surgery-Cardiovascular, "Surgery-Cardiovascular/Thoracic", "Surgery-Colon&Rectal",
    Surgery-General, Surgery-Maxillofacial, Surgery-Neuro, Surgery-Pediatric, Surgery-Plastic,
    Surgery-PlasticwithinHeadandNeck, Surgery-Thoracic, Surgery-Vascular, SurgicalSpecialty,
    Urology]}
  num_lab_procedures: {kind: integer, bounds: [1, 150], special: [], missing: []}
  num_procedures: {kind: integer, bounds: [0, 6], special: [], missing: []}
  num_medications: {kind: integer, bounds: [1, 99], special: [], missing: []}
  number_outpatient: {kind: integer, bounds: [0, 50], special: [], missing: []}
  number_emergency: {kind: integer, bounds: [0, 99], special: [], missing: []}
  number_inpatient: {kind: integer, bounds: [0, 25], special: [], missing: []}
  diag_1: {kind: category, categories: &icd9 [10, 11, 110, 111, 112, 114, 115, 117, 122, 123, 130,
    131, 132, 133, 135, 136, 137, 138, 139, 14, 140, 141, 142, 143, 145, 146, 147, 148, 149, 150,
    151, 152, 153, 154, 155, 156, 157, 158, 160, 161, 162, 163, 164, 17, 170, 171, 172, 173, 174,
    175, 179, 180, 182, 183, 184, 185, 186, 187, 188, 189, 191, 192, 193, 194, 195, 196, 197, 198,
    199, 200, 201, 202, 203, 204, 205, 207, 208, 210, 211, 212, 214, 215, 216, 217, 218, 219, 220,
    223, 225, 226, 227, 228, 229, 23, 230, 232, 233, 235, 236, 237, 238, 239, 240, 241, 242, 243,
    244, 245, 246, 250, 250.01, 250.02, 250.03, 250.1, 250.11, 250.12, 250.13, 250.2, 250.21,
    250.22, 250.23, 250.3, 250.31, 250.32, 250.33, 250.4, 250.41, 250.42, 250.43, 250.5, 250.51,
    250.52, 250.53, 250.6, 250.7, 250.8, 250.81, 250.82, 250.83, 250.9, 250.91, 250.92, 250.93, 251,
    252, 253, 255, 256, 258, 259, 260, 261, 262, 263, 265, 266, 268, 269, 27, 270, 271, 272, 273,
    274, 275, 276, 277, 278, 279, 280, 281, 282, 283, 284, 285, 286, 287, 288, 289, 290, 291, 292,
    293, 294, 295, 296, 297, 298, 299, 3, 300, 301, 302, 303, 304, 305, 306, 307, 308, 309, 31, 310,
    311, 312, 313, 314, 315, 316, 317, 318, 319, 320, 322, 323, 324, 325, 327, 331, 332, 333, 334,
    335, 336, 337, 338, 34, 340, 341, 342, 343, 344, 345, 346, 347, 348, 349, 35, 350, 351, 352,
    353, 354, 355, 356, 357, 358, 359, 36, 360, 361, 362, 363, 364, 365, 365.44, 366, 368, 369, 370,
    372, 373, 374, 375, 376, 377, 378, 379, 38, 380, 381, 382, 383, 384, 385, 386, 387, 388, 389,
    39, 391, 394, 395, 396, 397, 398, 40, 401, 402, 403, 404, 405, 41, 410, 411, 412, 413, 414, 415,
    416, 417, 42, 420, 421, 422, 423, 424, 425, 426, 427, 428, 429, 430, 431, 432, 433, 434, 435,
    436, 437, 438, 440, 441, 442, 443, 444, 445, 446, 447, 448, 451, 452, 453, 454, 455, 456, 457,
    458, 459, 46, 460, 461, 462, 463, 464, 465, 466, 47, 470, 471, 472, 473, 474, 475, 477, 478, 48,
    480, 481, 482, 483, 484, 485, 486, 487, 49, 490, 491, 492, 493, 494, 495, 496, 5, 500, 501, 506,
    507, 508, 510, 511, 512, 513, 514, 515, 516, 517, 518, 519, 52, 520, 521, 522, 523, 524, 525,
    526, 527, 528, 529, 53, 530, 531, 532, 533, 534, 535, 536, 537, 538, 54, 540, 541, 542, 543,
    550, 551, 552, 553, 555, 556, 557, 558, 560, 562, 564, 565, 566, 567, 568, 569, 57, 570, 571,
    572, 573, 574, 575, 576, 577, 578, 579, 58, 580, 581, 582, 583, 584, 585, 586, 588, 590, 591,
    592, 593, 594, 595, 596, 597, 598, 599, 600, 601, 602, 603, 604, 605, 607, 608, 61, 610, 611,
    614, 615, 616, 617, 618, 619, 620, 621, 622, 623, 624, 625, 626, 627, 632, 633, 634, 637, 640,
    641, 642, 643, 644, 645, 646, 647, 648, 649, 652, 653, 654, 655, 656, 657, 658, 659, 66, 660,
    661, 663, 664, 665, 669, 670, 671, 674, 680, 681, 682, 683, 684, 685, 686, 690, 691, 692, 693,
    694, 695, 696, 697, 698, 7, 70, 700, 701, 702, 703, 704, 705, 706, 707, 708, 709, 710, 711, 712,
    713, 714, 715, 716, 717, 718, 719, 720, 721, 722, 723, 724, 725, 726, 727, 728, 729, 730, 731,
    732, 733, 734, 735, 736, 737, 738, 741, 742, 744, 745, 746, 747, 748, 75, 750, 751, 752, 753,
    754, 755, 756, 757, 758, 759, 78, 780, 781, 782, 783, 784, 785, 786, 787, 788, 789, 79, 790,
    791, 792, 793, 794, 795, 796, 797, 799, 8, 800, 801, 802, 803, 804, 805, 806, 807, 808, 810,
    811, 812, 813, 814, 815, 816, 817, 82, 820, 821, 822, 823, 824, 825, 826, 827, 831, 832, 833,
    834, 835, 836, 837, 838, 839, 84, 840, 841, 842, 843, 844, 845, 846, 847, 848, 850, 851, 852,
    853, 854, 860, 861, 862, 863, 864, 865, 866, 867, 868, 869, 870, 871, 872, 873, 875, 876, 877,
    878, 879, 88, 880, 881, 882, 883, 884, 885, 886, 890, 891, 892, 893, 894, 895, 897, 9, 903, 904,
    905, 906, 907, 908, 909, 910, 911, 912, 913, 914, 915, 916, 917, 918, 919, 920, 921, 922, 923,
    924, 927, 928, 930, 933, 934, 935, 936, 939, 94, 941, 942, 943, 944, 945, 947, 948, 951, 952,
    953, 955, 956, 957, 958, 959, 96, 962, 963, 964, 965, 966, 967, 968, 969, 97, 970, 971, 972,
    973, 974, 975, 976, 977, 98, 980, 982, 983, 986, 987, 988, 989, 99, 990, 991, 992, 994, 995,
    996, 997, 998, 999, "?", E812, E813, E814, E815, E816, E817, E818, E819, E821, E822, E825, E826,
    E828, E829, E849, E850, E852, E853, E854, E855, E858, E861, E864, E865, E868, E870, E876, E878,
    E879, E880, E881, E882, E883, E884, E885, E886, E887, E888, E890, E892, E894, E900, E901, E904,
    E905, E906, E909, E912, E915, E916, E917, E918, E919, E920, E922, E924, E927, E928, E929, E930,
    E931, E932, E933, E934, E935, E936, E937, E938, E939, E941, E942, E943, E944, E945, E946, E947,
    E949, E950, E955, E956, E965, E966, E968, E980, E987, V01, V02, V03, V06, V07, V08, V09, V10,
    V11, V12, V13, V14, V15, V16, V17, V18, V22, V23, V25, V26, V27, V42, V43, V44, V45, V46, V49,
    V50, V51, V53, V54, V55, V56, V57, V58, V60, V61, V62, V63, V64, V65, V66, V67, V69, V70, V71,
    V72, V85, V86]}
  diag_2: {kind: category, categories: *icd9}
  diag_3: {kind: category, categories: *icd9}
  number_diagnoses: {kind: integer, bounds: [1, 16], special: [], missing: []}
  max_glu_serum: {kind: category, categories: [">200", ">300", None, Norm]}
  A1Cresult: {kind: category, categories: [">7", ">8", None, Norm]}
  metformin: {kind: category, categories: [Down, No, Steady, Up]}
  repaglinide: {kind: category, categories: [Down, No, Steady, Up]}
  nateglinide: {kind: category, categories: [Down, No, Steady, Up]}
  chlorpropamide: {kind: category, categories: [Down, No, Steady, Up]}
  glimepiride: {kind: category, categories: [Down, No, Steady, Up]}
  acetohexamide: {kind: category, categories: [No, Steady]}
  glipizide: {kind: category, categories: [Down, No, Steady, Up]}
  glyburide: {kind: category, categories: [Down, No, Steady, Up]}
  tolbutamide: {kind: category, categories: [No, Steady]}
  pioglitazone: {kind: category, categories: [Down, No, Steady, Up]}
  rosiglitazone: {kind: category, categories: [Down, No, Steady, Up]}
  acarbose: {kind: category, categories: [Down, No, Steady, Up]}
  miglitol: {kind: category, categories: [Down, No, Steady, Up]}
  troglitazone: {kind: category, categories: [No, Steady]}
  tolazamide: {kind: category, categories: [No, Steady, Up]}
  examide: {kind: category, categories: [No]}
  citoglipton: {kind: category, categories: [No]}
  insulin: {kind: category, categories: [Down, No, Steady, Up]}
  glyburide-metformin: {kind: category, categories: [Down, No, Steady, Up]}
  glipizide-metformin: {kind: category, categories: [No, Steady]}
  glimepiride-pioglitazone: {kind: category, categories: [No, Steady]}
  metformin-rosiglitazone: {kind: category, categories: [No, Steady]}
  metformin-pioglitazone: {kind: category, categories: [No, Steady]}
  change: {kind: category, categories: [Ch, No]}
  diabetesMed: {kind: category, categories: [No, Yes]}
  readmitted: {kind: category, categories: ["<30", ">30", NO]}
rules:
  - {if: discharge_disposition_id == "11", then: readmitted == "NO"}  # The patient died.
  - {if: change == "Ch", then: diabetesMed == "Yes"}
  - {if: 'insulin in ["Down", "Up"]', then: change == "Ch"}
  - if: diabetesMed == "No"
    then: >-
      insulin == "No" and metformin == "No" and glipizide == "No" and glyburide == "No"
      and pioglitazone == "No" and rosiglitazone == "No" and glimepiride == "No"
      and repaglinide == "No"
