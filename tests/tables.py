"""Made-up tables in the shapes that people's files have."""

import numpy as np
import pandas as pd


def _days(draws, rows, days=1000):
    return pd.Timestamp("2019-01-01") + pd.to_timedelta(draws.integers(0, days, rows), "D")


def passengers(draws, rows=400):
    return {
        "PassengerId": np.arange(1, rows + 1), "Survived": draws.integers(0, 2, rows),
        "Pclass": draws.integers(1, 4, rows), "Name": [f"Person {row}" for row in range(rows)],
        "Sex": draws.choice(["male", "female"], rows),
        "Age": np.where(draws.random(rows) < 0.2, np.nan, draws.integers(1, 70, rows)),
        "Fare": draws.gamma(2, 15, rows), "Embarked": draws.choice(list("SCQ"), rows),
    }  # fmt: skip


def stores(draws, weeks=140):
    rows = 12 * weeks
    return {
        "Store": np.repeat(np.arange(1, 13), weeks),
        "Date": np.tile(pd.date_range("2010-02-05", periods=weeks, freq="7D"), 12),
        "Weekly_Sales": draws.normal(1e5, 5e3, rows), "Holiday_Flag": (draws.random(rows) < 0.07) * 1,
        "Temperature": draws.normal(60, 9, rows), "Fuel_Price": 3 + draws.normal(0, 0.01, rows).cumsum(),
        "CPI": draws.normal(200, 1, rows), "Unemployment": draws.normal(8, 1, rows),
    }  # fmt: skip


def loans(draws, rows=3000):
    issued = _days(draws, rows)
    closed = issued + pd.to_timedelta(draws.integers(10, 120, rows), "D")
    return {
        "loan_id": draws.permutation(rows) + 10_000, "issue_date": issued, "amount": draws.gamma(4, 2500, rows),
        "grade": draws.choice(list("ABCDE"), rows), "default": (draws.random(rows) < 0.2) * 1,
        "zip_code": draws.integers(10_000, 99_999, rows), "closed_date": closed.where(closed < issued.max()),
        "income": draws.gamma(5, 1e4, rows),
    }  # fmt: skip


def flights(draws, rows=3000):
    days = _days(draws, rows, 200)
    return {
        "year": days.year, "month": days.month, "day": days.day, "dep_delay": draws.normal(5, 20, rows).round(),
        "arr_delay": draws.normal(5, 25, rows).round(), "carrier": draws.choice(["UA", "AA", "DL", "B6"], rows),
        "flight": draws.integers(1, 5000, rows), "origin": draws.choice(["JFK", "LGA", "EWR"], rows),
        "distance": draws.integers(200, 2500, rows),
    }  # fmt: skip


def subscribers(draws, rows=500):
    return {
        "customerID": [f"{row:04}-AB" for row in draws.permutation(rows)],
        "birth_date": _days(draws, rows, 9000) - pd.Timedelta(days=20_000), "tenure": draws.integers(1, 72, rows),
        "Churn": draws.choice(["Yes", "No"], rows), "Contract": draws.choice(["Monthly", "Yearly"], rows),
        "MonthlyCharges": draws.uniform(20, 110, rows),
    }  # fmt: skip


def sign_ups(draws, rows=500):
    """One a day, so that the dates alone look like a series."""
    return {
        "customer_id": draws.permutation(rows) + 1000, "signup_date": pd.date_range("2020-01-01", periods=rows),
        "plan": draws.choice(["basic", "pro"], rows), "spend": draws.gamma(2, 20, rows),
        "churned": draws.integers(0, 2, rows),
    }  # fmt: skip


def houses(draws, rows=500):
    return {
        "Id": np.arange(1, rows + 1), "LotArea": draws.integers(2000, 20_000, rows),
        "YearBuilt": draws.integers(1900, 2010, rows), "MoSold": draws.integers(1, 13, rows),
        "YrSold": draws.integers(2006, 2011, rows), "SaleCondition": draws.choice(["Normal", "Partial"], rows),
        "SalePrice": draws.integers(50_000, 500_000, rows),
    }  # fmt: skip


def house_sales(draws, rows=1500):
    return {
        "id": draws.permutation(rows) * 7919, "date": _days(draws, rows, 390), "price": draws.gamma(5, 1e5, rows),
        "bedrooms": draws.integers(1, 6, rows), "sqft_living": draws.integers(500, 4000, rows),
        "yr_built": draws.integers(1900, 2015, rows), "zipcode": draws.integers(98_001, 98_070, rows),
    }  # fmt: skip


def order_lines(draws, rows=1500):
    return {
        "Row ID": np.arange(1, rows + 1), "Order Date": _days(draws, rows, 365),
        "Region": draws.choice(["East", "West"], rows), "Postal Code": draws.integers(10_000, 99_999, rows),
        "Sales": draws.gamma(2, 40, rows).round(2), "Quantity": draws.integers(1, 9, rows),
    }  # fmt: skip


def accounts(draws):
    return {
        "firm": np.repeat([f"F{firm}" for firm in range(20)], 40),
        "date": np.tile(pd.date_range("2010-03-31", periods=40, freq="QE"), 20),
        "fiscal_year": np.tile(2010 + np.arange(40) // 4, 20), "assets": draws.gamma(9, 100, 800),
        "debt": draws.gamma(9, 50, 800),
    }  # fmt: skip


def diamonds(draws, rows=300):
    return {name: draws.gamma(5, 1, rows) for name in ("carat", "price", "x", "y", "z")}


def steps(draws):
    walks = 100 + draws.normal(size=(6, 200)).cumsum(axis=1)
    return {"unique_id": np.repeat(list("ABCDEF"), 200), "ds": np.tile(np.arange(1, 201), 6), "y": walks.ravel()}


def written(make, folder, seed=0):
    path = folder / f"{make.__name__}.csv"
    pd.DataFrame(make(np.random.default_rng(seed))).to_csv(path, index=False)
    return path
