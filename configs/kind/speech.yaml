target: ppds_bench.kinds.speech.kind:Speech
summary: Short labelled sound clips, in class folders or a list of files
order: 50
methods_of: images   # they model each clip's spectrogram
