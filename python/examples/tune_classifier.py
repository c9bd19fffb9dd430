"""Tunes a support vector classifier over real, integer and categorical variables.

The data are scikit-learn's copy of the Breast Cancer Wisconsin (Diagnostic) set, by Wolberg,
Street and Mangasarian.
"""

from typing import Any

import natevo
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC

SPACE = {
    "scaler": natevo.Choice([StandardScaler, MinMaxScaler, RobustScaler]),
    "components": natevo.Integer(1, 30),
    "kernel": natevo.Choice(["rbf", "sigmoid"]),
    "C": natevo.Real(1e-3, 1e3, log=True),
    "gamma": natevo.Real(1e-5, 10, log=True),
}


def model(point: dict[str, Any]) -> Pipeline:
    return make_pipeline(
        point["scaler"](),
        PCA(point["components"]),
        SVC(kernel=point["kernel"], C=point["C"], gamma=point["gamma"]),
    )


def accuracy(point: dict[str, Any], X: Any, y: Any) -> float:
    return cross_val_score(model(point), X, y, cv=3).mean()


def tune(max_evals: int = 200, progress: bool = False) -> tuple[natevo.Result, float]:
    """The result, and the accuracy on data that the search never saw."""
    X, y = load_breast_cancer(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    result = natevo.maximize(
        accuracy, SPACE, args=(X, y), max_evals=max_evals, seed=1, progress=progress
    )
    return result, model(result.x).fit(X, y).score(X_test, y_test)


if __name__ == "__main__":
    result, held_out = tune(progress=True)
    print(result.x)
    print(f"accuracy: {result.fun:.3f} cross-validated, {held_out:.3f} held out")
