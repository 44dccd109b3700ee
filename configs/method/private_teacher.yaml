target: ppds_bench.kinds.images.methods.private_teacher.PrivateTeacher
version: 1
label: Private teacher
summary: A student distils secret teachers' noised scores for queries that it makes up
order: 79.7
groups: [images]
seconds: 5
sampling_only: [black]

settings:
  teachers: null        # null gives each about one record of a class, and none keeps over 128
  rounds: 1             # the first asks random queries, and any others the student's own
  queries: 2000         # in a round
  clip: 0.1             # bound on the root mean square of a teacher's corrections for one query
  grid: 14              # side of the coarse images that the teachers keep
  waves: 80             # cosine patterns in a query
  prototypes: 1         # of each class, in the student
  steps: 300            # of the student, after each round
  learning_rate: 0.01
  spread: 1.0           # weight of the random start in a query or a sample
  black: 0.1            # sampled pixels below this become zero

profiles:
  smoke: {teachers: 10, rounds: 3, queries: 8, waves: 16, prototypes: 2, steps: 10}
