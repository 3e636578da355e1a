- name: a wrong average
  files:
    t.tex: |
      \begin{tabular}{lrrrr}
      \toprule
      Method & A & B & C & Avg. \\
      \midrule
      Base & 61.0 & 58.4 & 66.1 & 61.8 \\
      Ours & 62.3 & 59.5 & 67.2 & 64.2 \\
      \bottomrule
      \end{tabular}
  run: audit t.tex --json
  exit: 1
  finds: [average]

- name: an average that rounding explains
  files:
    t.tex: |
      \begin{tabular}{lrrrr}
      \toprule
      Method & A & B & C & Avg. \\
      \midrule
      Base & 61.0 & 58.4 & 66.1 & 61.8 \\
      % Old & 1.0 & 2.0 & 3.0 & 9.9 \\
      Ours & 62.3 & 59.5 & 67.3 & 63.1 \\
      \bottomrule
      \end{tabular}
  run: audit t.tex --json
  finds: []
  not: [average, bold]

- name: bold on a middle value
  files:
    t.md: |
      | Method | Accuracy ↑ |
      |---|---|
      | A | 91.0 |
      | B | 96.8 |
      | Ours | **95.6** |
  run: audit t.md --json
  exit: 1
  finds: [bold]

- name: more digits than N supports
  files:
    t.md: |
      | Method | Accuracy (%) |
      |---|---|
      | A | 52.33 |
      | B | 54.10 |
  run: audit t.md --json --n 3000
  finds: [digits]
  not: [impossible-value]

- name: no count out of 164 gives this accuracy
  files:
    t.md: |
      | Method | Accuracy (%) |
      |---|---|
      | A | 67.4 |
      | B | 73.2 |
  run: audit t.md --json --n 164 --seeds 1
  exit: 1
  finds: [impossible-value]

- name: a sentence that contradicts itself
  files:
    p.md: |
      Model A improved accuracy over model B by 1.8 points, 95% CI [0.6, 3.0], d_z = 0.42, across 20 seeds, p = 0.004.
  run: audit p.md --json
  exit: 1
  finds: [inconsistent-statistics]

- name: a consistent sentence
  files:
    p.md: |
      Model A improved accuracy over model B by 1.8 points, 95% CI [0.6, 3.0], d_z = 0.70, across 20 seeds, p = 0.005.
  run: audit p.md --json
  finds: []
  not: [inconsistent-statistics]

- name: the smell test
  run: digits 52.34% --n 3000
  prints: ['(?<![\d.])52(?![\d.]\d)']
