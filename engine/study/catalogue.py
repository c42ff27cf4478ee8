"""Every kind of model. Its form, its TOML keys and its estimator all follow from its one entry here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Literal


@dataclass(frozen=True)
class Param:
    """One of an estimator's main parameters. Its type is that of `default`, or a whole number where that is None."""

    name: str
    title: str
    help: str
    default: int | float | str | None
    grid: tuple[int | float | str, ...]
    """The values to offer for tuning. For a text parameter, all its choices."""
    low: float = 1
    high: float = 100_000


@dataclass(frozen=True)
class ModelKind:
    """Everything that differs from one kind of model to another, so that no other code needs a kind's name."""

    title: str
    good_for: str
    regressor: str = ""
    classifier: str = ""
    """Import paths. Empty where the kind cannot do that task."""
    params: tuple[Param, ...] = ()
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Further defaults of ours."""
    cost: tuple[float, float] = (1e-3, 1e-7)
    """For a kind with no formula in engine/run/costs.py: a fit's rough seconds, and so many for each value."""
    extra: str = ""
    """The install extra that brings its package."""
    implementation: str = "engine.models.estimators.EstimatorModel"
    """The import path of the `Model` class that runs it."""
    needs: Literal["estimator", "column", None] = None
    """The setting that the user must fill in."""
    uses_features: bool = True
    reads_history: bool = False
    """Whether it reads a series' earlier rows, besides those that it learns from and predicts."""
    gives_intervals: bool = False
    simpler: Mapping[str, float] = field(default_factory=dict)
    """Parameters to offer when it overfits."""
    sweep: str = ""
    """The parameter whose smaller values all come from the fit with its largest."""
    l1_share: float = 0.0
    """The lasso's share of a linear kind's penalty."""
    hides_seed: bool = False
    """Whether its estimator takes a `random_state` that its signature does not show."""

    @property
    def is_ready_made(self) -> bool:
        """Whether its predictions were made elsewhere, so that there is nothing to fit."""
        return self.needs == "column"

    @property
    def is_custom(self) -> bool:
        """Whether it imports a class that the user names, which needs their consent."""
        return self.needs == "estimator"

    @property
    def is_linear(self) -> bool:
        """Whether its fits have a coefficient for each feature."""
        return self.classifier == LOGISTIC

    @property
    def is_least_squares(self) -> bool:
        """Whether its fits of a number can be solved without scikit-learn."""
        return self.is_linear and bool(self.regressor) and not self.l1_share

    @property
    def installed(self) -> bool:
        return not self.extra or find_spec(self.regressor.partition(".")[0]) is not None

    @property
    def how_to_install(self) -> str:
        command = f'pip install ".[{self.extra}]"'
        return f"{self.title} is not installed. To add it, run Foldwise from its source folder, after: {command}"

    def can(self, classify: bool) -> bool:
        """Returns whether it can predict classes or, without `classify`, numbers."""
        if self.reads_history:
            return not classify
        return bool(self.classifier if classify else self.regressor) or not (self.classifier or self.regressor)


def _penalty(default: float, *grid: float) -> Param:
    return Param("alpha", "Penalty", "Higher makes the model simpler and steadier.", default, grid, 0, 1e12)


def _depth(default: int | None) -> Param:
    return Param(
        "max_depth", "Maximum depth", "The most splits from a tree's root to a leaf.", default, (2, 3, 4, 6, 8), 1, 1000
    )


def _leaf(default: int, name: str = "min_samples_leaf") -> Param:
    return Param(name, "Rows per leaf", "The fewest training rows behind a prediction.", default, (1, 5, 20, 50))


def _trees(name: str = "n_estimators") -> Param:
    return Param(name, "Trees", "More trees take longer.", 100, (25, 50, 100, 200))


def _rate(default: float) -> Param:
    return Param(
        "learning_rate", "Learning rate", "How much each tree adds.", default, (0.01, 0.03, 0.1, 0.3), 1e-6, 10
    )


_C = Param(
    "C", "Inverse regularisation (C)", "Lower makes the model simpler.", 1.0, (0.001, 0.01, 0.1, 1.0, 10.0), 1e-12, 1e12
)
_L1_PENALTY = _penalty(0.01, 0.001, 0.003, 0.01, 0.03, 0.1)
_SERIES = (
    Param("season", "Season", "Auto uses the data's season, if it has up to 24 rows.", "auto", ("auto", "no")),
    Param("log", "Logarithms", "Auto takes them where all training values are above zero.", "auto", ("auto", "no")),
)
_SHALLOW = {"max_depth": 3, "min_samples_leaf": 20}
LOGISTIC = "sklearn.linear_model.LogisticRegression"

_BASELINES = {
    "no_change": ("No change (naive)", "The present value, or the latest known outcome: the naive forecast."),
    "drift": ("Drift", "The present value, moved by the mean growth in the training rows."),
    "train_mean": ("Training mean", "The mean of the training rows."),
    "majority": ("Commonest class", "The commonest class in the training rows."),
    "seasonal": ("Seasonal naive", "The latest known outcome a whole number of seasons earlier."),
    "smoothing": ("Exponential smoothing", "A weighted mean of the past, with trend and season, chosen automatically."),
    "mean_reversion": ("Mean reversion", "The value returns to its training mean, as fast as it did there: an AR(1)."),
    "seasonal_level": ("Back to last season", "The move that takes the value to where it stood a season earlier."),
    "recent_mean": ("Recent average", "The mean, or the class shares, of the latest outcomes already known."),
}
BASELINE_TITLES = {name: title for name, (title, _) in _BASELINES.items()}
BASELINES = {name: sentence for name, (_, sentence) in _BASELINES.items()}
"""What each built-in baseline predicts, by its name."""
RESERVED_NAMES = ("no_change", "drift", "train_mean", "majority", "seasonal")
"""No model may have these names. The other baselines make way for a model that has theirs."""
BASELINE = ModelKind("Baseline", "", implementation="engine.models.baselines.Baseline", uses_features=False)

KINDS: dict[str, ModelKind] = {
    "linear": ModelKind(
        "Linear",
        "A straight-line fit with no penalty: the simplest thing to try.",
        "sklearn.linear_model.LinearRegression",
        LOGISTIC,
    ),
    "ridge": ModelKind(
        "Ridge",
        "A linear fit that stays steady when features resemble each other, as lags do.",
        "sklearn.linear_model.Ridge",
        LOGISTIC,
        (_penalty(1.0, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0),),
        simpler={"alpha": 1000.0},
    ),
    "lasso": ModelKind(
        "Lasso",
        "A linear fit that drops the features it does not need.",
        "sklearn.linear_model.Lasso",
        LOGISTIC,
        (_L1_PENALTY,),
        l1_share=1.0,
    ),
    "elastic_net": ModelKind(
        "Elastic net",
        "Between ridge and lasso: for many features, in similar groups.",
        "sklearn.linear_model.ElasticNet",
        LOGISTIC,
        (_L1_PENALTY, Param("l1_ratio", "Lasso share", "0 is ridge and 1 is lasso.", 0.5, (0.1, 0.5, 0.9), 0, 1)),
        l1_share=0.5,
    ),
    "logistic": ModelKind(
        "Logistic",
        "A linear model for classes, with probabilities that are usually sound.",
        classifier=LOGISTIC,
        params=(_C,),
        simpler={"C": 0.01},
    ),
    "knn": ModelKind(
        "k-NN",
        "Predicts what followed the most similar training rows.",
        "sklearn.neighbors.KNeighborsRegressor",
        "sklearn.neighbors.KNeighborsClassifier",
        (
            Param("n_neighbors", "Neighbours", "How many similar rows to average.", 5, (3, 5, 10, 15, 25, 50)),
            Param("weights", "Weights", "Whether nearer rows count for more.", "uniform", ("uniform", "distance")),
        ),
        simpler={"n_neighbors": 50},
        sweep="n_neighbors",
    ),
    "tree": ModelKind(
        "Decision tree",
        "One decision tree: easy to explain, and quick to overfit.",
        "sklearn.tree.DecisionTreeRegressor",
        "sklearn.tree.DecisionTreeClassifier",
        (_depth(None), _leaf(1)),
        simpler=_SHALLOW,
    ),
    "forest": ModelKind(
        "Random forest",
        "Many trees averaged: finds curves and interactions with little tuning.",
        "sklearn.ensemble.RandomForestRegressor",
        "sklearn.ensemble.RandomForestClassifier",
        (_trees(), _depth(None), _leaf(1)),
        simpler=_SHALLOW,
        sweep="n_estimators",
    ),
    "extra_trees": ModelKind(
        "Extra trees",
        "A forest with random cuts: faster and smoother.",
        "sklearn.ensemble.ExtraTreesRegressor",
        "sklearn.ensemble.ExtraTreesClassifier",
        (_trees(), _depth(None), _leaf(1)),
        simpler=_SHALLOW,
        sweep="n_estimators",
    ),
    "boosting": ModelKind(
        "Gradient boosting",
        "Trees that each correct the last one's errors: often the best on large tables.",
        "sklearn.ensemble.HistGradientBoostingRegressor",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        (_trees("max_iter"), _rate(0.1), _depth(None), _leaf(20)),
        # Its own early stopping would shuffle rows into its check set.
        {"early_stopping": False},
        simpler={"max_depth": 2, "max_iter": 25},
        sweep="max_iter",
    ),
    "svm": ModelKind(
        "Support vector machine",
        "Smooth curves from a few thousand rows. Slow on more.",
        "sklearn.svm.SVR",
        "sklearn.svm.SVC",
        (_C, Param("kernel", "Kernel", "The family of curves.", "rbf", ("rbf", "linear", "poly"))),
    ),
    "mlp": ModelKind(
        "Neural network",
        "A small network, for smooth patterns in plenty of rows.",
        "sklearn.neural_network.MLPRegressor",
        "sklearn.neural_network.MLPClassifier",
        (
            Param("hidden_layer_sizes", "Neurons", "The size of the hidden layer.", 100, (10, 30, 100)),
            _penalty(0.0001, 0.0001, 0.01, 1.0),
            Param("max_iter", "Passes", "The most passes over the training rows.", 200, (50, 200, 500)),
        ),
    ),
    "cubist": ModelKind(
        "Cubist",
        "Rules that each hold a linear fit: strong on small numeric tables.",
        "cubist.Cubist",
        params=(
            Param("n_committees", "Committees", "How many rule sets to average.", 1, (1, 5, 20), 1, 100),
            Param("neighbors", "Neighbours", "Adjust by so many similar rows.", None, (1, 5, 9), 1, 9),
            Param("n_rules", "Rules", "The most rules in a set.", 500, (5, 50, 500), 1, 1_000_000),
        ),
        extra="cubist",
    ),
    "lightgbm": ModelKind(
        "LightGBM",
        "Fast boosting for very large tables.",
        "lightgbm.LGBMRegressor",
        "lightgbm.LGBMClassifier",
        (
            _trees(),
            _rate(0.1),
            Param("num_leaves", "Leaves", "The size of each tree.", 31, (7, 15, 31, 63), 2),
            _leaf(20, "min_child_samples"),
        ),
        {"verbose": -1, "n_jobs": 1, "deterministic": True, "force_col_wise": True},
        extra="boost",
    ),
    "xgboost": ModelKind(
        "XGBoost",
        "The boosting that much published work uses.",
        "xgboost.XGBRegressor",
        "xgboost.XGBClassifier",
        (_trees(), _rate(0.3), _depth(6)),
        {"n_jobs": 1},
        extra="boost",
        hides_seed=True,
    ),
    "ets": ModelKind(
        "ETS",
        "Holt–Winters exponential smoothing, fitted to each series by maximum likelihood. It reads no feature.",
        params=(Param("trend", "Trend", "A damped trend levels off.", "damped", ("damped", "linear", "no")), *_SERIES),
        cost=(0.03, 4e-4),
        implementation="engine.models.classical.Ets",
        uses_features=False,
        reads_history=True,
    ),
    "arima": ModelKind(
        "ARIMA",
        "Seasonal ARIMA for each series, by default the airline model (0,1,1)(0,1,1). It reads no feature.",
        params=(
            Param("p", "Autoregressive order (p)", "How many earlier values it reads.", 0, (0, 1, 2), 0, 12),
            Param("d", "Differences (d)", "1 for a series that wanders, 0 for one with a fixed mean.", 1, (0, 1), 0, 2),
            Param("q", "Moving-average order (q)", "How many earlier errors it reads.", 1, (0, 1, 2), 0, 12),
            *_SERIES,
        ),
        cost=(0.03, 5e-4),
        implementation="engine.models.classical.Arima",
        uses_features=False,
        reads_history=True,
    ),
    "custom": ModelKind(
        "Custom estimator",
        "Any installed scikit-learn-compatible class, by name.",
        cost=(0.01, 1e-5),
        needs="estimator",
    ),
    "column": ModelKind(
        "Predictions in a column",
        "Scores predictions that were made elsewhere.",
        implementation="engine.models.baselines.ColumnModel",
        needs="column",
        uses_features=False,
    ),
}
