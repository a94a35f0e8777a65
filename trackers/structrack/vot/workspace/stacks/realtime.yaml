title: Restarts, and frames dropped while the tracker is busy, as in VOT2018
experiments:
  realtime:
    type: supervised
    realtime: {grace: 3}
    repetitions: 1
    skip_initialize: 5
    analyses:
      - {type: supervised_eao_score, low: 100, high: 356}
      - {type: supervised_average_ar, name: AR, sensitivity: 30}
      - {type: cumulative_failures}
      - {type: supervised_eao_curve, name: EAO curve}
