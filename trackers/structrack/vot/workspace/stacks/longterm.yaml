title: Targets that leave and return, scored on confidence, as in VOT-LT
experiments:
  longterm:
    type: unsupervised
    repetitions: 1
    analyses:
      - {type: average_tpr}
      - {type: pr_curve, name: Precision and recall}
      - {type: f_curve, name: F-score}
