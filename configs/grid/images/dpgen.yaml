# The profile's default, then other numbers of candidates, a frozen queue, and other rates.
trials:
  - {}
  - {candidates: 2}
  - {candidates: 5}
  - {candidates: 10}
  - {candidates: 256}
  - {candidates: 2, queue: 60000}
  - {candidates: 5, queue: 60000}
  - {candidates: 10, queue: 60000}
  - {candidates: 256, queue: 60000}
factors:
  - {learning_rate: 3}
  - {step_size: 0.5}
for_records: {queue: 60000}
