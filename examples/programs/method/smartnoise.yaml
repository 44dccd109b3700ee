summary: MST from the package smartnoise-synth
command: [.venv-smartnoise/bin/python, ../smartnoise_mst.py, "{train}", "{schema}", "{out}",
          "{eps}", "{delta}", "{samples}", "{bounds_share}"]
claims: (ε, δ)-differential privacy for one row
takes: [tables]
settings:
  bounds_share: 0.2   # of ε, to find the numbers' bounds. The package has no default that works.
