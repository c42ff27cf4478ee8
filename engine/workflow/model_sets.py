"""Ready sets of models."""

from engine.study.models import ModelSettings


def quick_set(classify: bool) -> tuple[ModelSettings, ...]:
    return (
        ModelSettings(kind="logistic" if classify else "ridge"),
        ModelSettings(kind="knn", params={"n_neighbors": 15}),
        ModelSettings(kind="forest", params={"n_estimators": 25, "max_depth": 5, "min_samples_leaf": 3}),
    )


def thorough_set(classify: bool) -> tuple[ModelSettings, ...]:
    return (
        ModelSettings(kind="logistic", tune={"C": [0.001, 0.01, 0.1, 1.0, 10.0]})
        if classify
        else ModelSettings(kind="ridge", tune={"alpha": [0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]}),
        ModelSettings(kind="lasso", tune={"alpha": [0.001, 0.01, 0.1]}),
        ModelSettings(kind="knn", tune={"n_neighbors": [5, 15, 50]}),
        ModelSettings(kind="tree", tune={"max_depth": [2, 4, 6]}),
        ModelSettings(kind="forest", params={"max_depth": 8, "min_samples_leaf": 3}),
        ModelSettings(kind="extra_trees", params={"max_depth": 8, "min_samples_leaf": 3}),
        ModelSettings(kind="boosting", params={"learning_rate": 0.05}, tune={"max_iter": [25, 50, 100]}),
    )
