# The built-in recipes. `--registry FILE` lays your own file over this one.
pipelines:
  space:
    summary: the recipe of the bundled model for Kepler, K2 and TESS
    detrenders:
      - split_at_gaps
      - set_aside
      - level_jumps: {threshold: 2.5}
    features:
      [distribution, timescales, spectrum, modes, harmonics, eclipses, humps, transits, flares,
       outbursts, periods, rare_events, stellar_type, scattered_light]
    classifier: blend
  space_forest:
    extends: space
    summary: the same features with a plain random forest
    classifier: random_forest

  ground:
    summary: periods, folds and events of sparse curves, with trees small enough for rare classes
    features:
      [scatter, fourier_terms, folded_shape, eclipse_shape, residuals, sparse_periods,
       random_walk, eruptions, single_event, colour_change, periodicity, stellar_type]
    classifier:
      boosting: {rounds: 60, leaves: 4, feature_share: 0.15}
  ground_large:
    extends: ground
    summary: the recipe of the bundled ground model, for a thousand curves or more of every class
    classifier:
      boosting: {rounds: 100, leaves: 12, feature_share: 0.15}

  measure:
    summary: what `lcplug measure` puts in a catalogue; its detrenders are for continuous curves
    detrenders:
      - split_at_gaps: {shortest_days: 0}
      - set_aside
      - level_jumps: {threshold: 2.5}
    measurements: [frequencies, ephemeris, eclipse_fit, flare_list, rotation, oscillations]

  hedges2018:
    summary: Hedges et al. 2018 as published
    detrenders:
      - split_at_gaps
      - gaussian_highpass: {width_days: 30}
    features: [hedges25]
    classifier:
      random_forest: {trees: 200, feature_share: 0.2}
  dips:
    summary: what `lcplug dips` measures events with
    detrenders: [split_at_gaps, set_aside, level_jumps, gaussian_highpass]
    features: [dip_summary]
  dippers:
    summary: the recipe of the bundled model for young stars
    detrenders: [split_at_gaps, set_aside, level_jumps, gaussian_highpass]
    features:
      - hedges25
      - cody
      - distribution
      - timescales
      - spectrum
      - modes
      - harmonics
      - eclipses
      - periods: {if_recurrent: [dipper, burster, quasi_periodic]}
      - scattered_light
    classifier:
      extra_trees: {trees: 200, leaf_curves: 4, feature_share: 0.15}

  barbara2022:
    summary: Barbara et al. 2022 as published, with five features and a Gaussian for each class
    detrenders:
      - split_at_gaps
      - level_jumps
      - regrid
      - savitzky_golay
      - single_outliers
      - fill_gaps: {magnitudes: true}
    features: [barbara5]
    classifier: gaussian
  barbara2022_select:
    extends: barbara2022
    summary: selects a few features from the library when it is trained, and computes only those
    features: [barbara5, library]
    classifier:
      selected_gaussian: {credit_log_odds: 6}
  barbara2022_svm:
    extends: barbara2022_select
    summary: a linear support vector machine on the whole library
    classifier: linear_svm

  moe_five:
    summary: the five image experts of LightCurve MoE, on segments placed between the gaps
    detrenders: [split_at_gaps, level_jumps, drop_spikes, even_segments]
    imagers:
      - series
      - cwt: {pixels: 128}
      - gasf: {pixels: 128}
      - gadf: {pixels: 128}
      - recurrence: {pixels: 128}
      - wavelet_spectrum: {pixels: 128}
      - trace: {pixels: 128}
    experts: [cwt, gaf, recurrence, spectral, temporal]
    classifier: mixture
  moe:
    extends: moe_five
    summary: the recipe of the bundled mixture, with three more experts on the uncut curve
    detrenders:
      - split_at_gaps
      - set_aside
      - level_jumps: {threshold: 2.5}
      - even_segments: {least_filled: 0.3}
    features:
      [distribution, timescales, spectrum, modes, harmonics, eclipses, humps, transits, flares,
       outbursts, periods, rare_events, stellar_type, scattered_light]
    experts: [cwt, gaf, recurrence, spectral, temporal, physics, fold, events]
  moe_paper:
    extends: moe_five
    summary: LightCurve MoE with its preparation as published, which allows no gap over six hours
    detrenders:
      - split_at_gaps
      - level_jumps
      - polynomial
      - even_segments: {gaps: reject}
  transfer:
    summary: a new last layer on a small frozen backbone, which sees the wavelet transform
    detrenders: [split_at_gaps, level_jumps, drop_spikes, even_segments]
    imagers:
      - cwt: {pixels: 128}
    classifier:
      transfer: {learning_rate: 0.01}
  vgg19:
    extends: transfer
    summary: VGG-19, fine-tuned on the wavelet transform as in the LightCurve MoE paper
    imagers: [cwt]
    classifier:
      transfer:
        {backbone: vgg19.tv_in1k, frozen: false,
         optimiser: sgd, learning_rate: 1e-4, decay: 1}
  resnet101:
    extends: vgg19
    summary: the same with ResNet-101
    classifier:
      transfer:
        {backbone: resnet101.tv_in1k, frozen: false,
         optimiser: sgd, learning_rate: 1e-4, decay: 1}
  inception_v3:
    extends: vgg19
    summary: the same with Inception-v3
    imagers:
      - cwt: {pixels: 299}
    classifier:
      transfer:
        {backbone: inception_v3.tv_in1k, frozen: false,
         optimiser: sgd, learning_rate: 1e-4, decay: 1}
  xception:
    extends: inception_v3
    summary: the same with Xception
    classifier:
      transfer:
        {backbone: legacy_xception.tf_in1k, frozen: false,
         optimiser: sgd, learning_rate: 1e-4, decay: 1}
  googlenet:
    extends: vgg19
    summary: the same with GoogLeNet
    classifier:
      transfer:
        {backbone: googlenet, frozen: false,
         optimiser: sgd, learning_rate: 1e-4, decay: 1}
  squeezenet:
    extends: vgg19
    summary: the same with SqueezeNet
    imagers:
      - cwt: {pixels: 227}
    classifier:
      transfer:
        {backbone: squeezenet1_1, frozen: false,
         optimiser: sgd, learning_rate: 1e-4, decay: 1}
  resnet1d:
    summary: a 1-D ResNet of fifteen blocks on ten-day segments
    detrenders: [split_at_gaps, level_jumps, drop_spikes, even_segments]
    imagers: [series]
    classifier: resnet1d
  bilstm:
    extends: resnet1d
    summary: a bidirectional LSTM with attention on ten-day segments
    classifier: bilstm
  conv_transformer:
    extends: resnet1d
    summary: Conv1D with a Transformer on ten-day segments
    classifier: conv_transformer
  images:
    summary: what `lcplug images` draws, which needs no torch
    detrenders: [split_at_gaps, level_jumps, drop_spikes, even_segments]
    imagers: [cwt, gasf, gadf, recurrence]

# The model that `classify` uses for each survey that a loader reports.
surveys:
  kepler: {model: space}
  k2: {model: space}
  tess: {model: space}
  # Any other survey goes by its sampling.
  continuous: {model: space}
  sparse: {model: ground}

# What reads a pipeline's files. A loader that is installed is used, listed or not.
loaders:
  tables:
