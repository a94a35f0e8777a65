title: Several objects at once, with absences, as in VOTS
experiments:
  multiobject:
    type: unsupervised
    repetitions: 1
    multiobject: true
    analyses:
      - {type: average_accuracy, name: Quality, burnin: 0, ignore_unknown: false, weighted: false}
      - {type: longterm_ar}
      - {type: average_success_plot, name: Success, burnin: 0, ignore_unknown: false}
