gpu_partition: null  # for fits and sampling; null is the cluster's default
cpu_partition: null  # for classifiers, metrics, and methods that use no GPU
account: null
gpus: 1              # for each fit; 0 on a cluster without any
memory_gb: 8
fit_minutes: 240     # a fit that runs out of time is requeued, and resumes
score_minutes: 120
requeues: 20         # of one job, after running out of time
max_jobs: 200        # queued or running at once
poll_seconds: 10
