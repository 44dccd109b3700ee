site_name: ppds
site_description: Make synthetic data under differential privacy, and measure how good it is
copyright: The ppds developers. MIT licence.
strict: true

theme:
  name: material
  font: false   # Web fonts would need a network.
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.sections
    - navigation.tabs
    - search.highlight
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks:
  - scripts/site/outside_files.py
  - scripts/site/notebook_pages.py
  - scripts/site/offline_search.py

plugins:
  - search:
      separator: '[\s\-,:=\[\]()"`/]+|\.(?!\d)'   # So that "unit" finds data.unit=record.
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            heading_level: 3
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_if_no_docstring: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # Keeps ε and δ in anchors, as GitHub does.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start: index.md
  - Walk-throughs:
      - Compare and publish:
          - compare.md
          - paper.md
          - own-samples.md
          - own-dataset.md
      - Release your data:
          - tables.md
          - trial.md
          - linked.md
          - own-data.md
          - text.md
          - speech.md
          - genomes.md
      - Use a release:
          - recipient.md
      - Add your own:
          - own-method.md
          - own-table-method.md
          - own-program.md
          - own-scoring.md
  - Notebooks:
      - Compare methods: notebooks/researcher.md
      - Release a table: notebooks/holder.md
      - Use a release: notebooks/recipient.md
  - Reference:
      - Commands and Python:
          - usage.md
          - commands.md
          - python.md
          - api.md
          - catalogue.md
          - glossary.md
      - Data and exports:
          - table-columns.md
          - table-files.md
          - table-rules.md
          - table-analyses.md
          - files.md
      - Runs and reports:
          - sweeps.md
          - experiments.md
          - reports.md
          - store.md
          - gpu.md
      - Scores and attacks:
          - scoring.md
          - metrics.md
          - attacks.md
          - faces.md
          - table-metrics.md
          - linked-metrics.md
          - survey.md
      - Extending ppds:
          - plugins.md
          - queries.md
          - programs.md
          - kinds.md
  - Arguments and evidence:
      - The guarantee:
          - privacy.md
          - table-privacy.md
          - linked-privacy.md
          - audit.md
      - Measurements:
          - leaderboards.md
          - findings.md
          - results.md
          - benchmarks.md
  - Methods:
      - methods/README.md
      - The SoK's, for images:
          - methods/dp_merf.md
          - methods/dpgan.md
          - methods/dp_cgan.md
          - methods/gs_wgan.md
          - methods/dp_sinkhorn.md
          - methods/dpgen.md
      - Others for images:
          - methods/dp_gmm.md
          - methods/dp_gmm_edges.md
          - methods/dp_gmm_relabelled.md
          - methods/dpdm.md
          - methods/dp_feta.md
          - methods/pearl.md
          - methods/dp_mepf.md
          - methods/dp_vae.md
          - methods/p3gm.md
          - methods/g_pate.md
          - methods/datalens.md
          - methods/private_teacher.md
          - methods/latent_gan.md
          - methods/dp_distil.md
          - methods/sim_pe.md
          - methods/rdp_gan.md
      - For tables:
          - methods/aim.md
          - methods/auto.md
          - methods/privsyn.md
          - methods/gem.md
          - methods/private_gsd.md
          - methods/tab_pe.md
          - methods/pate_gan.md
          - methods/dp_ctgan.md
      - For other kinds:
          - methods/linked_aim.md
          - methods/dp_text.md
          - methods/dp_genomes.md
  - Project:
      - changelog.md
      - development.md
