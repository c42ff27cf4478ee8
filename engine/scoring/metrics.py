METRICS: dict[str, object] = dict.fromkeys(["skill", "mse", "rmse", "mae", "r2", "accuracy"])
