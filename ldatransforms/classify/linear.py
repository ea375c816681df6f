"""The linear SVM that most methods end in. Only its weights are kept, so predicting needs no scikit-learn."""

import warnings
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


def fit_svm(features: Any, classes: np.ndarray, seed: int) -> Arrays:
    """One class against the rest, with each class weighted inversely to its size."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # 0.1 is liblinear's own tolerance for this solver; scikit-learn's 0.0001 takes far longer for no gain.
    svm = LinearSVC(class_weight="balanced", dual=True, tol=0.1, random_state=seed % 2**32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm.fit(features, classes)
    weights, offsets = svm.coef_.T, svm.intercept_
    if len(svm.classes_) == 2:
        weights, offsets = np.hstack([-weights, weights]), np.hstack([-offsets, offsets])
    return {"weights": np.ascontiguousarray(weights, np.float32), "offsets": offsets.astype(np.float32)}


def svm_scores(arrays: Arrays, features: Any) -> np.ndarray:
    """A score for each row of `features` and each class, from the arrays that `fit_svm` returned."""
    if isinstance(features, np.ndarray):  # BLAS would round a row differently in another batch
        return np.einsum("af,fc->ac", features, arrays["weights"]) + arrays["offsets"]
    return features @ arrays["weights"] + arrays["offsets"]
