title: One pass, as in OTB, GOT-10k and LaSOT
experiments:
  unsupervised:
    type: unsupervised
    repetitions: 1
    analyses:
      - {type: average_accuracy, name: Average overlap, burnin: 1}
      - {type: average_success_plot, name: Success}
