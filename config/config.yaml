# yaml-language-server: $schema=schema.json
# The example study. README.md here explains it, and docs/reference/config.md lists every key.
version: 2
venue: neurips
refresh: [README.md]   # the build keeps the sentence there up to date

sources:
  runs:
    files: results/raw/methods/{method}/size{size}/lr{lr}_seed{seed}.csv
  ablation:
    files: results/raw/ablation/shift{shift}_flip{flip}_noise{noise}/lr{lr}_seed{seed}.csv

metrics:   # sesoi: the smallest difference that would matter, in points
  test_acc: {label: Accuracy, type: proportion, percent: true, sesoi: 2}
  val_acc: {label: Validation accuracy, type: proportion, percent: true}

tasks:
  clean: {label: Clean}
  shifted: {label: Shifted}
  noisy: {label: Noisy}

factors:
  method:
    label: Method
    levels: {plain: Plain, dropout: Dropout, mixup: Mixup, augment: Augmentation}
  size: {label: Training size}
  lr: {label: Learning rate}
  shift: {label: Shift, print: check}
  flip: {label: Flip, print: check}
  noise: {label: Noise, print: check}

tables:
  main:
    kind: leaderboard
    source: runs
    metrics: [test_acc]
    rows: [size, method]
    baseline: plain
    delta: inline
    tune: {over: [lr], by: val_acc, shared: [task]}
    average: true
    same_items: true   # the tasks are versions of the same images,
    same_runs: true    # and each run is scored on all three
    caption: Test accuracy (%) on Fashion-MNIST.

  ablation:
    kind: leaderboard
    source: ablation
    metrics: [test_acc]
    rows: [shift, flip, noise]
    compare: [shift, flip, noise]
    baseline: {shift: 0, flip: 0, noise: 0}
    tune: {over: [lr], by: val_acc, shared: [task]}
    same_items: true
    caption: Test accuracy (%) with each augmentation on or off, at training size 5000.

  versus:
    kind: comparison
    source: runs
    metrics: [test_acc]
    rows: [size, method]
    systems: [dropout, augment]
    baseline: dropout
    tune: {over: [lr], by: val_acc, shared: [task]}
    same_items: true
    show: [p, verdict]
    caption: Augmentation against dropout.

claims:   # the build fails if the results stop supporting one of these
  robust: {table: main, system: augment, task: shifted, is: meaningfully-better}
  no-cost: {table: main, system: augment, task: clean, where: {size: 5000}, is: negligible}
  shifts-help: {table: ablation, system: {shift: 1, flip: 0, noise: 0}, task: shifted, is: better}
  noise-helps: {table: ablation, system: {shift: 0, flip: 0, noise: 1}, task: noisy, is: better}
