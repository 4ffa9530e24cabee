site_name: shortts
site_description: Fast features for time series, above all very short ones
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
extra_css: [tables.css]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Quick start: index.md
  - data.md
  - choosing.md
  - explaining.md
  - windows.md
  - Methods:
      - methods/raw.md
      - methods/rockets.md
      - methods/hydra.md
      - methods/quant.md
      - methods/hdc.md
      - methods/shapelets.md
      - methods/catch22.md
      - methods/intervals.md
      - methods/filters.md
      - methods/dtw.md
      - methods/tsfresh.md
      - methods/ts2vec.md
      - methods/models.md
  - More:
      - scaling.md
      - performance.md
      - migrating.md
      - architecture.md
      - reference.md
      - changelog.md
