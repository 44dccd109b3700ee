summary: MST from the package dpmm
command: [.venv-dpmm/bin/python, ../dpmm_mst.py, "{train}", "{schema}", "{out}",
          "{eps}", "{delta}", "{seed}", "{samples}", "{use_schema}"]
claims: (ε, δ)-differential privacy for one row
takes: [tables]
settings:
  use_schema: false   # dpmm's default: it finds the categories and bounds in the rows
