- name: seeds and items in one interval
  files:
    raw/a/seed0.csv: |
      item,acc
      q0,1
      q1,1
      q2,1
      q3,0
      q4,1
      q5,0
      q6,1
      q7,1
    raw/a/seed1.csv: |
      item,acc
      q0,1
      q1,0
      q2,1
      q3,0
      q4,1
      q5,0
      q6,1
      q7,1
    raw/a/seed2.csv: |
      item,acc
      q0,1
      q1,1
      q2,1
      q3,1
      q4,1
      q5,0
      q6,1
      q7,1
    raw/b/seed0.csv: |
      item,acc
      q0,1
      q1,0
      q2,1
      q3,0
      q4,0
      q5,0
      q6,1
      q7,1
    raw/b/seed1.csv: |
      item,acc
      q0,1
      q1,0
      q2,0
      q3,0
      q4,1
      q5,0
      q6,1
      q7,0
    raw/b/seed2.csv: |
      item,acc
      q0,0
      q1,1
      q2,1
      q3,0
      q4,1
      q5,0
      q6,1
      q7,1
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: 'raw/{system}/seed{seed}.csv'}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
        baseline: b
  expect:
  - where: {system: a}
    is:
      ci: [29.74238, 95.50761]
      n_seeds: 3
      n_items: 8
  - in: comparisons
    where: {}
    is:
      ci: [-19.7598, 69.7598]
      verdict: unresolved

- name: items pair by id, not by row
  files:
    raw/r.csv: |
      system,item,m
      a,0,1
      a,1,2
      a,2,3
      a,3,4
      b,3,4.2
      b,2,3.1
      b,1,2.2
      b,0,1.1
  config:
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [m]
        baseline: a
  expect:
  - in: comparisons
    where: {}
    is: {p: 0.01384683}
    rtol: 0.001

- name: tiny values keep their interval
  files:
    raw/r.csv: |
      system,seed,m
      a,0,0.00055
      a,1,0.00024
      a,2,0.00068
      a,3,0.00096
      a,4,0.00042
  config:
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [m]
        style: interval
  expect:
  - where: {}
    is:
      ci: [0.0002322309, 0.0009077691]
  - {file: main.md, lacks: '\[0(\.0+)?, 0(\.0+)?\]'}

- name: all right against all wrong
  files:
    raw/r.csv: |
      system,item,acc
      a,0,1
      a,1,1
      a,2,1
      a,3,1
      a,4,1
      a,5,1
      a,6,1
      a,7,1
      a,8,1
      a,9,1
      b,0,0
      b,1,0
      b,2,0
      b,3,0
      b,4,0
      b,5,0
      b,6,0
      b,7,0
      b,8,0
      b,9,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
        baseline: b
        style: interval
  expect:
  - where: {system: a}
    is:
      ci: [72.24672, 100.0]
  - in: comparisons
    where: {}
    is: {p: 0.001565402, verdict: better}
  - {file: main.md, lacks: '(?i)\b(nan|inf)\b'}

- name: names stay text
  files:
    raw/r.csv: |
      system,seed,m
      NA,0,0.0
      NA,1,0.14285714285714285
      NA,2,0.2857142857142857
      007,0,1.0
      007,1,1.1428571428571428
      007,2,1.2857142857142856
      Q&A_50%,0,2.0
      Q&A_50%,1,2.142857142857143
      Q&A_50%,2,2.2857142857142856
      a|b*c*,0,3.0
      a|b*c*,1,3.142857142857143
      a|b*c*,2,3.2857142857142856
      \input{x}~^#$,0,4.0
      \input{x}~^#$,1,4.142857142857143
      \input{x}~^#$,2,4.285714285714286
      [base],0,5.0
      [base],1,5.142857142857143
      [base],2,5.285714285714286
      Müller-β,0,6.0
      Müller-β,1,6.142857142857143
      Müller-β,2,6.285714285714286
  config:
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [m]
        baseline: NA
        caption: 100% of runs & more
  expect:
  - where: {system: NA}
    is: {n_seeds: 3}
  - where: {system: '007'}
    is: {n_seeds: 3}
  - {file: main.tex, compiles: true}
  - {file: main.sentences.tex, compiles: true}
  - {file: main.md, lacks: a\|b}

- name: refuses a duplicated row
  files:
    raw/r.csv: |
      system,item,acc
      a,q0,0
      a,q1,1
      a,q2,1
      a,q3,0
      a,q4,1
      a,q5,1
      b,q0,1
      b,q1,1
      b,q2,0
      b,q3,1
      b,q4,1
      b,q5,0
      a,q2,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
  fails: [r\.csv, q2, '(?i)duplicate|twice|more than once']

- name: refuses -1 in a proportion
  files:
    raw/r.csv: |
      system,item,acc
      a,q0,0
      a,q1,1
      a,q2,1
      a,q3,0
      a,q4,-1
      a,q5,1
      b,q0,1
      b,q1,1
      b,q2,0
      b,q3,1
      b,q4,1
      b,q5,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
  fails: [r\.csv, line 6\b, '-1']

- name: refuses an empty score
  files:
    raw/r.csv: |
      system,item,acc
      a,q0,0
      a,q1,1
      a,q2,1
      a,q3,0
      a,q4,
      a,q5,1
      b,q0,1
      b,q1,1
      b,q2,0
      b,q3,1
      b,q4,1
      b,q5,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
  fails: [line 6\b, missing]

- name: counts an empty score as told, and says so
  files:
    raw/r.csv: |
      system,item,acc
      a,q0,0
      a,q1,1
      a,q2,1
      a,q3,0
      a,q4,
      a,q5,1
      b,q0,1
      b,q1,1
      b,q2,0
      b,q3,1
      b,q4,1
      b,q5,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv, missing: 0}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
  expect:
  - where: {system: a}
    is: {value: 50.0, n_items: 6}
  - {file: main.md, has: '(?i)missing|empty|counted'}

- name: refuses a run that stopped early
  files:
    raw/r.csv: |
      system,item,acc
      a,q0,0
      a,q1,1
      a,q2,1
      a,q3,0
      a,q4,1
      a,q5,1
      b,q0,1
      b,q1,1
      b,q2,0
      b,q3,1
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
        baseline: a
  fails: [q4|q5, incomplete]

- name: refuses percent beside fractions
  files:
    raw/r.csv: |
      system,seed,acc
      a,0,0.71
      a,1,0.72
      b,0,70.4
      b,1,71.9
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
  fails: [70\.4, scale]

- name: refuses a mistyped baseline
  files:
    raw/r.csv: |
      system,seed,m
      resnet,0,0
      resnet,1,1
      resnet,2,2
      vit,0,0
      vit,1,1
      vit,2,2
  config:
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [m]
        baseline: resent
  fails: [resent, resnet]

- name: refuses a pattern that matches nothing
  files:
    raw/r.csv: |
      system,item,acc
      a,q0,0
      a,q1,1
      a,q2,1
      a,q3,0
      a,q4,1
      a,q5,1
      b,q0,1
      b,q1,1
      b,q2,0
      b,q3,1
      b,q4,1
      b,q5,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: 'raw/{system}/eval.csv'}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
  fails: ['raw/\{system\}/eval\.csv']
