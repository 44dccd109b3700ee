{}  # --jobs processes, spread over the GPUs if there are any
