site_name: truedigits
site_description: Raw machine-learning results to the tables and sentences of a paper.

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
exclude_docs: |
  *.py
  __pycache__/
# Pages then open straight from the disk, without a server.
use_directory_urls: false

theme:
  name: material
  # The theme would otherwise load its fonts from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette: {primary: blue grey}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # GitHub's anchors, so that a link to a heading works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start:
      - Tutorial: tutorial.md
  - Your results:
      - Drafting a config: init.md
      - The config: config.md
      - Recipes for each tool: recipes.md
      - Sources: sources.md
      - Logs and settings files: inputs.md
      - Metrics: metrics.md
      - Designs: designs.md
  - Your paper:
      - Kinds of table: tables.md
      - Factors: factors.md
      - Layout: layout.md
      - Numbers in the text: paper.md
      - Templates: templates.md
      - Output files: outputs.md
      - The report: report.md
  - Checking:
      - Claims and standards: standard.md
      - Auditing a paper: audit.md
      - Checks on every push: ci.md
  - Statistics:
      - Digits: digits.md
      - Power: power.md
      - Methods: methods.md
  - Reference:
      - The Python API: api.md
      - Statistical functions: stats.md
      - The workflow: workflow.md
      - Performance: performance.md
  - The project:
      - Release notes: releases.md
      - Architecture: architecture.md
