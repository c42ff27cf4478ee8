"""The alternatives that Foldwise is timed against, written as a competent analyst would write them.

Run as a program, it is a whole process that reads a CSV file and saves its predictions:
    python peers.py WORK PRICES.csv OUT.npz
"""

import sys
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import clone, ensemble, linear_model, neighbors, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HORIZON, LAGS, JOBS = 24, (0, 1, 2, 3, 6, 12, 24), 2
ESTIMATORS = {
    "linear": linear_model.LinearRegression(),
    "ridge": linear_model.Ridge(),
    "lasso": linear_model.Lasso(0.01),
    "knn": neighbors.KNeighborsRegressor(),
    "tree": tree.DecisionTreeRegressor(random_state=0),
    "forest": ensemble.RandomForestRegressor(random_state=0),
    "boosting": ensemble.HistGradientBoostingRegressor(random_state=0),
}


def supervised(prices):
    """For each symbol, its features and labels, with NaN where they are unknown."""
    for _, rows in prices.groupby("symbol"):
        close = rows["close"]
        yield np.column_stack([close.shift(lag) for lag in LAGS]), close.shift(-HORIZON).to_numpy()


def walk_forward(rows, refits=100, test=6):
    starts = range(rows - HORIZON - refits * test, rows - HORIZON, test)
    return [(np.arange(max(LAGS), start - HORIZON), np.arange(start, start + test)) for start in starts]


def blocks(rows):
    """The four scored blocks of five: the last one's test is the holdout."""
    size = rows // 5
    cuts = [(start, start + size * 4 // 5, start + size) for start in range(0, 4 * size, size)]
    return [(np.arange(max(start, max(LAGS)), cut - HORIZON), np.arange(cut, stop)) for start, cut, stop in cuts]


def standardised(name):
    """Scaling the target changes nothing for these kinds, so the script is spared it."""
    pipeline = make_pipeline(StandardScaler(), clone(ESTIMATORS[name]))
    if name in ("linear", "ridge", "knn"):
        return pipeline
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler(), check_inverse=False)


def cross_validated(features, labels, name, splits):
    predictions = []

    def error(estimator, x, y):
        predictions.append(estimator.predict(x))
        return np.mean((predictions[-1] - y) ** 2)

    cross_validate(standardised(name), features, labels, cv=splits, scoring=error, return_train_score=True)
    return np.concatenate(predictions[::2])


def lean_loop(features, labels, name, splits):
    predictions, errors = [], []
    for train, test in splits:
        x, y = features[train], labels[train]
        mean, scale = x.mean(axis=0), x.std(axis=0)
        x = (x - mean) / scale
        estimator = ESTIMATORS[name].fit(x, y)
        predictions.append(estimator.predict((features[test] - mean) / scale))
        errors.append((np.mean((estimator.predict(x) - y) ** 2), np.mean((predictions[-1] - labels[test]) ** 2)))
    return np.concatenate(predictions)


def grid_searched(features, labels, name, splits, grid):
    model = standardised(name)
    grid = {next(key for key in model.get_params() if key.endswith(f"__{own}")): grid[own] for own in grid}
    search = GridSearchCV(model, grid, scoring="neg_mean_squared_error", cv=TimeSeriesSplit(3, gap=HORIZON))
    return np.concatenate(
        [search.fit(features[train], labels[train]).predict(features[test]) for train, test in splits]
    )


def per_symbol(method, prices, names, layout, *more):
    symbols = list(supervised(prices))
    calls = (delayed(method)(x, y, name, layout(len(y)), *more) for name in names for x, y in symbols)
    return dict(zip(names, np.reshape(Parallel(JOBS)(calls), (len(names), -1)), strict=True))


def direct_backtest(close):
    """Twenty refits, each forecasting from two hours in turn. The second hour's forecast is the comparable one."""
    from skforecast.direct import ForecasterDirect
    from skforecast.model_selection import TimeSeriesFold, backtesting_forecaster

    series = close.reset_index(drop=True)
    forecaster = ForecasterDirect(standardised("ridge"), steps=HORIZON, lags=[lag + 1 for lag in LAGS])
    first = len(series) - HORIZON - 40
    folds = TimeSeriesFold(
        HORIZON, initial_train_size=first, fold_stride=1, refit=2, fixed_train_size=False, allow_incomplete_fold=False
    )
    _, forecasts = backtesting_forecaster(
        forecaster, series, folds, "mean_squared_error", n_jobs=1, show_progress=False, suppress_warnings=True
    )
    return forecasts.groupby("fold")["pred"].last().to_numpy()[1:40:2]


def with_skforecast(prices):
    closes = [rows["close"] for _, rows in prices.groupby("symbol")]
    Parallel(JOBS)(delayed(direct_backtest)(close) for close in closes[:JOBS])
    began = time.perf_counter()
    predictions = np.concatenate(Parallel(JOBS)(delayed(direct_backtest)(close) for close in closes))
    return {"ridge": predictions, "seconds": time.perf_counter() - began}


WORK = {
    "refits": lambda prices: per_symbol(cross_validated, prices, ["linear", "ridge"], walk_forward),
    "blocks": lambda prices: per_symbol(cross_validated, prices, list(ESTIMATORS), blocks),
    "skforecast": with_skforecast,
}

if __name__ == "__main__":
    np.savez(sys.argv[3], **WORK[sys.argv[1]](pd.read_csv(sys.argv[2])))
