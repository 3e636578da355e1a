"""The config that `truedigits init` writes when it has no results to look at."""

STARTER = """\
# Describe your results here, then run `truedigits build`. `truedigits check` tries it first.
# To have this file written for you, delete it and run `truedigits init RESULTS_FOLDER`.
version: 1

sources:
  main:
    # {system}, {task} and {seed} are read from each path. They may be columns instead.
    files: results/raw/{system}/{task}/seed{seed}.csv
    # Our name: the field in your files. Dots reach into JSON, as in metrics.test.accuracy.
    # Leave `item` out where a file holds one total.
    columns: {item: id, acc: correct}
    # scale: {acc: 0.01}      # where the files hold 81.2 rather than 0.812
    # select: last            # where they hold training curves

metrics:
  acc: {label: Accuracy, type: proportion, percent: true, higher_is_better: true}
  # rmse: {label: RMSE, higher_is_better: false}

# Names in print, and their order.
# systems:
#   base: {label: BERT}
#   ours: {label: Ours}
# tasks:
#   mnli: {label: MNLI, n_items: 9815}    # N, where the files hold only totals
#   housing: {metric: rmse}               # a task's own metric

tables:
  main:
    kind: leaderboard
    source: main
    metrics: [acc]
    caption: Test accuracy.
    # baseline: base          # adds comparisons, and sentences for the text
"""
