# The built-in recipes. `--registry FILE` lays your own file over this one.
pipelines:
  space:
    summary: the recipe of the bundled model for Kepler, K2 and TESS
    detrenders:
      - split_at_gaps
      - level_jumps
      - drop_spikes
    features: [distribution, timescales, spectrum, modes, harmonics, eclipses, humps, periods]
    classifier: blend
  space_forest:
    extends: space
    summary: the same features with a plain random forest
    classifier: random_forest

# The model that `classify` uses for each survey that a loader reports.
surveys:
  kepler: {model: space}
  k2: {model: space}
  tess: {model: space}
  other: {model: space}

# Which of the project's plugins offers what, so that a missing one can be named.
plugins:
  detrend:
    detrenders: [split_at_gaps, level_jumps, drop_spikes, bin, polynomial, median_highpass,
      gaussian_highpass, savitzky_golay, single_outliers, fill_gaps, cosmic_rays, even_segments]
  formats:
    loaders: [tables]
  models:
    models: [space]
  trees:
    classifiers: [random_forest, extra_trees, boosting, blend]
  variability:
    features: [distribution, timescales, spectrum, modes, harmonics, eclipses, humps, periods]
