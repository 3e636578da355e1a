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
extra_css: [site.css]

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
      - Overview: index.md
      - Tutorial: tutorial.md
      - Gallery: gallery.md
      - Glossary: glossary.md
  - Your results:
      - "Init: a first config": init.md
      - The config: config.md
      - Recipes for each tool: recipes.md
      - Sources: sources.md
      - Logs and settings files: inputs.md
      - Metrics: metrics.md
      - "Designs: folds, prompts, few runs": designs.md
  - Your paper:
      - Kinds of table: tables.md
      - "Factors: rows, columns, tuning": factors.md
      - Layout: layout.md
      - Numbers in the text: paper.md
      - Templates: templates.md
      - Output files: outputs.md
      - The report and figures: report.md
  - Checking a paper:
      - Claims and standards: standard.md
      - The audit: audit.md
      - Checks on every push: ci.md
  - Statistics:
      - "Methods: reading the results": methods.md
      - Digits: digits.md
      - Power: power.md
      - Formulas: formulas.md
      - Measured coverage: coverage.md
  - Reference:
      - Config keys: reference/config.md
      - Warnings: reference/warnings.md
      - Commands: reference/commands.md
      - The Python API: api.md
      - Statistical functions: stats.md
      - The workflow: workflow.md
  - The project:
      - Release notes: releases.md
      - Performance: performance.md
      - Architecture: architecture.md
