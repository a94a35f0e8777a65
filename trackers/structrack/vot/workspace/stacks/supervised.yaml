title: Restarts after each failure, as in VOT2015
experiments:
  baseline:
    type: supervised
    repetitions: 1 # the trackers are deterministic; sweep the seed for more
    skip_initialize: 5
    analyses:
      - {type: supervised_eao_score, low: 108, high: 371}
      - {type: supervised_average_ar, name: AR, sensitivity: 30}
      - {type: cumulative_failures}
      - {type: supervised_eao_curve, name: EAO curve}
