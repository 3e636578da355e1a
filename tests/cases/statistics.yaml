- name: macro F1 is not a mean over items
  files:
    raw/r.csv: |
      system,item,label,prediction
      m,0,a,a
      m,1,a,a
      m,2,a,b
      m,3,a,a
      m,4,a,a
      m,5,b,b
      m,6,b,b
      m,7,b,c
      m,8,c,c
      m,9,c,c
      m,10,a,a
      m,11,a,a
      m,12,b,a
      m,13,b,b
      m,14,c,c
      m,15,c,b
      m,16,c,c
      m,17,a,a
      m,18,a,a
      m,19,b,b
  config:
    metrics:
      f1: {compute: macro_f1, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [f1]
  expect:
  - where: {}
    is: {value: 78.51852}

- name: an unweighted average carries the small task's noise
  files:
    raw/r.csv: |
      system,task,acc
      a,small,0.5
      a,large,0.5
  config:
    metrics:
      acc: {type: proportion, percent: true}
    tasks:
      small: {n_items: 100}
      large: {n_items: 10000}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [acc]
        average: true
  expect:
  - where: {task: average}
    is: {se: 2.512469}
    rtol: 0.05
