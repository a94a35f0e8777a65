title: structrack demo, on rendered sequences (not a measure of accuracy)
experiments:
  baseline:
    type: supervised
    repetitions: 1
    skip_initialize: 5
    analyses:
      - {type: supervised_eao_score, low: 15, high: 55}
      - {type: supervised_average_ar, name: AR, sensitivity: 30}
      - {type: cumulative_failures}
      - {type: supervised_eao_curve, name: EAO curve}
