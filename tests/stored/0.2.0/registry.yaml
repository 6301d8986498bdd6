pipelines:
  trees:
    extends: space
    classifier:
      blend: {boosting: {rounds: 12}, extra_trees: {trees: 12}}
  ground:
    classifier:
      boosting: {rounds: 12, leaves: 4, feature_share: 0.15}
  dippers:
    classifier:
      extra_trees: {trees: 12, leaf_curves: 2, feature_share: 0.15}
  gaussian: {extends: barbara2022}
  selected:
    extends: barbara2022_select
    classifier:
      selected_gaussian: {credit_log_odds: 6, most_features: 4, folds: 3}
  svm: {extends: barbara2022+linear_svm}
  pruned:
    extends: hedges2018+dip_summary
    classifier:
      pruned_forest: {features: 12, forest: {trees: 12}}
  own:
    extends: space+fading_share
    features: [distribution, fading_share]
  network:
    extends: bilstm
    classifier:
      bilstm: {width: 8, layers: 1, epochs: 4, learning_rate: 0.01}
  mixture:
    extends: moe
    experts: [gaf, physics]
    classifier:
      mixture: {epochs: 4, width: 8, top_k: 2}
surveys:
  backyard: {model: trees.lcmodel}
loaders:
  tables:
    products:
      backyard: {survey: backyard, time: tick, time_unit: seconds, value: m1, kind: flux}
