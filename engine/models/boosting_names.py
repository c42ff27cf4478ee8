"""The parameters that LightGBM and XGBoost may be given. Both accept any name, and ignore those that they do not know.

Each entry is a parameter's usual name, then its aliases. Whatever names a file or another machine is left out, and so
is whatever changes the shape of a prediction.
"""

_LIGHTGBM = """
n_estimators/num_iterations/num_iteration/n_iter/num_tree/num_trees/num_round/num_rounds/nrounds/num_boost_round/max_iter
learning_rate/eta/shrinkage_rate num_leaves/num_leaf/max_leaves/max_leaf/max_leaf_nodes max_depth
objective/objective_type/app/application/loss boosting_type/boosting/boost data_sample_strategy
min_child_samples/min_data_in_leaf/min_data_per_leaf/min_data/min_samples_leaf
min_child_weight/min_sum_hessian_in_leaf/min_sum_hessian_per_leaf/min_sum_hessian/min_hessian
min_split_gain/min_gain_to_split reg_alpha/lambda_l1/l1_regularization reg_lambda/lambda_l2/lambda/l2_regularization
subsample/bagging_fraction/sub_row/bagging subsample_freq/bagging_freq bagging_seed/bagging_fraction_seed
pos_bagging_fraction/pos_sub_row/pos_subsample/pos_bagging neg_bagging_fraction/neg_sub_row/neg_subsample/neg_bagging
colsample_bytree/feature_fraction/sub_feature feature_fraction_bynode/sub_feature_bynode/colsample_bynode
feature_fraction_seed extra_trees/extra_tree extra_seed max_delta_step/max_tree_output/max_leaf_output
linear_tree/linear_trees linear_lambda drop_rate/rate_drop max_drop skip_drop xgboost_dart_mode uniform_drop drop_seed
top_rate other_rate path_smooth interaction_constraints monotone_constraints/mc/monotone_constraint/monotonic_cst
monotone_constraints_method/monotone_constraining_method/mc_method
monotone_penalty/monotone_splits_penalty/ms_penalty/mc_penalty feature_contri/feature_contrib/fc/fp/feature_penalty
cegb_tradeoff cegb_penalty_split cegb_penalty_feature_lazy cegb_penalty_feature_coupled
use_quantized_grad num_grad_quant_bins quant_train_renew_leaf stochastic_rounding
max_bin/max_bins max_bin_by_feature min_data_in_bin subsample_for_bin/bin_construct_sample_cnt
data_random_seed/data_seed is_enable_sparse/is_sparse/enable_sparse/sparse enable_bundle/is_enable_bundle/bundle
use_missing zero_as_missing feature_pre_filter histogram_pool_size/hist_pool_size force_col_wise force_row_wise
class_weight is_unbalance/unbalance/unbalanced_sets scale_pos_weight sigmoid boost_from_average reg_sqrt alpha fair_c
poisson_max_delta_step tweedie_variance_power metric/metrics/metric_types importance_type deterministic
random_state/seed/random_seed n_jobs/num_threads/num_thread/nthread/nthreads verbose/verbosity device/device_type
early_stopping_rounds/early_stopping_round/early_stopping/n_iter_no_change
categorical_feature/cat_feature/categorical_column/cat_column/categorical_features
min_data_per_group max_cat_threshold cat_l2 cat_smooth max_cat_to_onehot
"""
_XGBOOST = """
n_estimators/num_boost_round/num_round learning_rate/eta gamma/min_split_loss reg_alpha/alpha reg_lambda/lambda
random_state/seed n_jobs/nthread max_depth max_leaves max_bin grow_policy objective booster tree_method base_score
min_child_weight max_delta_step subsample sampling_method colsample_bytree colsample_bylevel colsample_bynode
scale_pos_weight num_parallel_tree monotone_constraints interaction_constraints feature_weights missing
sample_type normalize_type rate_drop one_drop skip_drop updater feature_selector top_k max_cached_hist_node
tweedie_variance_power huber_slope quantile_alpha multi_strategy seed_per_iteration
eval_metric importance_type validate_parameters verbosity device early_stopping_rounds
enable_categorical feature_types max_cat_threshold max_cat_to_onehot
"""

USUAL_NAMES = {
    package: {alias: entry.partition("/")[0] for entry in entries.split() for alias in entry.split("/")}
    for package, entries in (("lightgbm", _LIGHTGBM), ("xgboost", _XGBOOST))
}
"""By package: the usual name of each name that it may be given."""


def usual_name(estimator: str, name: str) -> str:
    """Returns the name under which the estimator with this import path takes a parameter that may be an alias."""
    return USUAL_NAMES.get(estimator.partition(".")[0], {}).get(name, name)
