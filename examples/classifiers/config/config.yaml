# yaml-language-server: $schema=../../../config/schema.json
# ../README.md explains this study, and docs/reference/config.md lists every key.
version: 1
standard: config/standard.yaml
venue: neurips

systems:
  tree: {label: Decision tree, group: Trees}
  forest: {label: Random forest, group: Trees}
  extra_trees: {label: Extra trees, group: Trees}
  linear: {label: Linear SVM, group: Trained by gradient}
  mlp: {label: MLP, group: Trained by gradient}

tasks:
  digits: {label: Digits}
  cancer: {label: Cancer}
  wine: {label: Wine}
  iris: {label: Iris}

sources:
  runs:
    files: results/raw/{system}/{task}/seed{seed}.csv
    columns: {item: id, acc: correct}

tables:
  main:
    kind: leaderboard
    source: runs
    metrics: [acc]
    baseline: tree
    average: true
    same_runs: false
    caption: Test accuracy (%) of five classifiers.
  versus:
    kind: comparison
    source: runs
    metrics: [acc]
    systems: [forest, mlp]
    baseline: forest
    caption: The MLP against the random forest.
  f1:
    kind: leaderboard
    source: runs
    metrics: [f1]
    style: interval
    tasks: [digits, cancer]
    caption: Macro F1 (%) on the two larger data sets.
  overall:
    kind: aggregate
    source: runs
    metrics: [acc]
    systems: [forest, mlp]
    baseline: forest
    statistics: [mean, iqm]
    same_runs: false
  variance:
    kind: anova
    source: runs
    metrics: [acc]
    tasks: [digits]
    baseline: tree
  items:
    kind: reliability
    source: runs
    metrics: [acc]
    tasks: [digits]
  power:
    kind: power
    source: runs
    metrics: [acc]
    systems: [forest, mlp]
    baseline: forest

claims:
  mlp-beats-tree: {table: main, system: mlp, task: digits, is: meaningfully-better}
