- name: Cronbach's alpha of four items
  files:
    raw/r.csv: |
      system,item,acc
      s0,q0,1
      s0,q1,1
      s0,q2,1
      s0,q3,0
      s1,q0,1
      s1,q1,1
      s1,q2,0
      s1,q3,0
      s2,q0,1
      s2,q1,0
      s2,q2,0
      s2,q3,1
      s3,q0,0
      s3,q1,0
      s3,q2,0
      s3,q3,0
      s4,q0,1
      s4,q1,1
      s4,q2,1
      s4,q3,1
      s5,q0,1
      s5,q1,1
      s5,q2,1
      s5,q3,0
  config:
    metrics:
      acc: {type: proportion, percent: true}
    sources:
      runs: {files: raw/r.csv}
    tables:
      main:
        kind: reliability
        source: runs
        metrics: [acc]
  expect:
  - where: {statistic: alpha}
    is: {value: 0.6190476}
