title: A run from every anchor, as in VOT2020
experiments:
  multistart:
    type: multistart
    analyses:
      - {type: multistart_eao_score, low: 115, high: 755}
      - {type: multistart_average_ar, name: AR}
      - {type: multistart_eao_curve, name: EAO curve, high: 755}
