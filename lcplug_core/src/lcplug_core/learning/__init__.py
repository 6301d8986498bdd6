"""Training and scoring on labelled stars, in folds that are split by star."""
