site_name: icsel
site_description: Fast selection of regression variables and autoregressive orders by information criteria
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start:
      - Quick start: index.md
      - install.md
      - choosing.md
      - coming-from.md
  - Use:
      - input.md
      - global.md
      - formulas.md
      - sklearn.md
      - plots.md
  - In production:
      - batches.md
      - streams.md
  - Series and theory:
      - autoregression.md
      - bases.md
      - papers.md
  - Look up:
      - reference.md
      - accuracy.md
      - benchmarks.md
      - file-format.md
  - Develop:
      - architecture.md
      - contributing.md
