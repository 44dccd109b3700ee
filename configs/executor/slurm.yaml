gpu_partition: null   # for fits and sampling; null is the cluster's default
cpu_partition: null   # for classifiers, metrics, and methods that use no GPU
gpu_constraint: null  # node features, as sbatch's --constraint
cpu_constraint: null
account: null
qos: null
gpus: 1               # for each fit; 0 on a cluster without any
gpu_type: null        # such as a100
setup: []             # shell lines that run before each job
memory_gb: null       # null follows the job, and doubles after it runs out
fit_minutes: 240      # a fit that runs out of time is requeued, and resumes
score_minutes: 120
requeues: 20          # of one fit, after running out of time
max_jobs: 200         # queued or running at once
poll_seconds: 10
