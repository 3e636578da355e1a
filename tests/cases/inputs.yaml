- name: lm-eval samples with two filters need a choice
  files:
    raw/m/samples_gsm8k_2026-01-05T10-00-00.000000.jsonl: |
      {"doc_id": 0, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h0", "exact_match": 1.0}
      {"doc_id": 1, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h1", "exact_match": 0.0}
      {"doc_id": 2, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h2", "exact_match": 0.0}
      {"doc_id": 3, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h3", "exact_match": 0.0}
      {"doc_id": 0, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h0", "exact_match": 1.0}
      {"doc_id": 1, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h1", "exact_match": 1.0}
      {"doc_id": 2, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h2", "exact_match": 1.0}
      {"doc_id": 3, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h3", "exact_match": 0.0}
  config:
    metrics:
      exact_match: {type: proportion, percent: true}
    sources:
      runs: {files: 'raw/{system}/*.json*', format: lm-eval}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [exact_match]
  fails: [strict-match, flexible-extract]

- name: lm-eval samples with a chosen filter
  files:
    raw/m/samples_gsm8k_2026-01-05T10-00-00.000000.jsonl: |
      {"doc_id": 0, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h0", "exact_match": 1.0}
      {"doc_id": 1, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h1", "exact_match": 0.0}
      {"doc_id": 2, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h2", "exact_match": 0.0}
      {"doc_id": 3, "doc": {}, "target": "1", "filter": "strict-match", "metrics": ["exact_match"], "doc_hash": "h3", "exact_match": 0.0}
      {"doc_id": 0, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h0", "exact_match": 1.0}
      {"doc_id": 1, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h1", "exact_match": 1.0}
      {"doc_id": 2, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h2", "exact_match": 1.0}
      {"doc_id": 3, "doc": {}, "target": "1", "filter": "flexible-extract", "metrics": ["exact_match"], "doc_hash": "h3", "exact_match": 0.0}
  config:
    metrics:
      exact_match: {type: proportion, percent: true}
    sources:
      runs: {files: 'raw/{system}/*.json*', format: lm-eval, filter: flexible-extract}
    tables:
      main:
        kind: leaderboard
        source: runs
        metrics: [exact_match]
  expect:
  - where: {}
    is: {value: 75.0, n_items: 4}

- name: a title, semicolons, decimal commas and percent signs
  files:
    raw/r.csv: |
      Final runs

      System;Seed;Acc
      a;1;81,2 %
      a;2;81,9 %

      a;3;80,7 %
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
  expect:
  - where: {}
    is: {value: 81.26667, n_seeds: 3}
