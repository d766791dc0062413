"""Fit a calibration: once on most people to measure it on the rest, then again on everyone."""

from typing import Any

import numpy as np
from scipy.special import expit

from calibration import diagnostics
from calibration.curves import Curve
from calibration.errors import CalibrationError
from calibration.model import Calibration, EmbedderIdentity, HeldOutReport, Kind
from calibration.pairs import Faces, Pairs, person_pairs, same_person_rows, view_pairs
from calibration.signatures import MIN_QUALITY, SignatureModel, features, linearised, unit
from calibration.trade_off import ScoredPairs

MIN_PEOPLE = 20
_ADVISED_PEOPLE = 100
_HELD_OUT_SHARE = 0.25
_FALSE_ACCEPT_RATES = (0.1, 0.01, 0.001)
_POOR_TRUE_ACCEPTS = 0.35  # at 1% false accepts; a working face embedder is far above this
_DRIFT_SHRINKAGE_PEOPLE = 30
_QUALITY_ROUNDS = 5


def fit_calibration(faces: Faces, embedder: EmbedderIdentity, kind: Kind, poses: Faces | None = None) -> Calibration:
    """`poses` stand in for `faces` where those hold no two frames of one view."""
    rng = np.random.default_rng(0)
    people = _people_with_pairs(faces, rng)
    report, _ = _hold_out(faces, people, rng)
    signature, same_person = _fit_identity(faces, rng)
    poses = poses or faces
    same_view = fit_curve(view_pairs(poses, signature.signatures(poses.embeddings, poses.traits), rng))
    return Calibration(
        embedder=embedder,
        kind=kind,
        people=len(np.unique(faces.person)),
        faces=len(faces),
        signature=signature,
        same_person=same_person,
        same_view=same_view,
        held_out=report,
        warnings=_doubts(report, len(people), embedder),
    )


def measure_held_out(faces: Faces) -> tuple[HeldOutReport, ScoredPairs]:
    """The report that `fit_calibration` gives for these faces, and the pairs behind it."""
    rng = np.random.default_rng(0)
    return _hold_out(faces, _people_with_pairs(faces, rng), rng)


def _people_with_pairs(faces: Faces, rng: np.random.Generator) -> np.ndarray:
    people = np.unique(faces.person[same_person_rows(faces, rng)[0]])
    if len(people) < MIN_PEOPLE:
        raise CalibrationError(
            f"only {len(people)} people have two or more different usable faces. "
            f"At least {MIN_PEOPLE} are needed, and {_ADVISED_PEOPLE} or more are advised."
        )
    return people


def _hold_out(faces: Faces, people: np.ndarray, rng: np.random.Generator) -> tuple[HeldOutReport, ScoredPairs]:
    is_held_out = np.isin(faces.person, rng.permutation(people)[: round(_HELD_OUT_SHARE * len(people))])
    return _measure(*_fit_identity(faces[~is_held_out], rng), faces[is_held_out], rng)


def fit_curve(pairs: Pairs) -> Curve:
    _require_both_kinds(pairs)
    low, high = np.quantile(pairs.quality, [0.005, 0.995])
    quality = pairs.quality.clip(low, high)
    terms = np.column_stack([pairs.cosine, pairs.cosine * quality, quality, quality**2]).astype(float)
    from sklearn.linear_model import LogisticRegression  # slow to import

    model = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
    # A hundredth of the usual penalty. scikit-learn is renaming its own option for that from C to alpha.
    model.fit(terms, pairs.is_same, sample_weight=np.full(len(terms), 100.0))
    a, b, c, d = _rounded(model.coef_[0])
    return Curve(slope=(a, b), offset=(_rounded(model.intercept_)[0], c, d), quality_range=_rounded([low, high]))


def _fit_identity(faces: Faces, rng: np.random.Generator) -> tuple[SignatureModel, Curve]:
    signature = _fit_signature(faces, rng)
    pairs, _ = person_pairs(faces, signature.signatures(faces.embeddings, faces.traits), rng)
    return signature, fit_curve(pairs)


def _fit_signature(faces: Faces, rng: np.random.Generator) -> SignatureModel:
    terms = _terms(faces)
    # Each person counts once, and the fit is shrunk, lest the mean of a few people take their identity with it.
    weights = 1 / np.bincount(faces.person)[faces.person]
    from sklearn.linear_model import Ridge  # slow to import

    drift = Ridge(_DRIFT_SHRINKAGE_PEOPLE, fit_intercept=False).fit(terms, faces.embeddings, weights).coef_.T
    directions = unit(faces.embeddings - terms @ drift)
    a, b = same_person_rows(faces, rng)
    return fit_quality(faces, drift, a, b, np.vecdot(directions[a], directions[b]))


def fit_quality(faces: Faces, drift: np.ndarray, a: np.ndarray, b: np.ndarray, cosines: np.ndarray) -> SignatureModel:
    """`cosines` are those of rows `a` and `b`, which show one person."""
    from sklearn.linear_model import Ridge

    terms, typical = _terms(faces), max(float(cosines.mean()), 0.01)
    # Each cosine is about the product of two qualities: fit one side against the other's estimate, in turn.
    quality = np.full(len(faces), np.sqrt(typical))
    for _ in range(_QUALITY_ROUNDS):
        fitted = Ridge(10).fit(terms[a, 1:], cosines / quality[b], quality[b] ** 2)
        coefficients = np.concatenate([[fitted.intercept_], fitted.coef_])
        quality = (terms @ coefficients).clip(MIN_QUALITY, 1)
        coefficients *= np.sqrt(typical / np.mean(quality[a] * quality[b]))
        quality = (terms @ coefficients).clip(MIN_QUALITY, 1)
    values = linearised(faces.traits)
    return SignatureModel(
        trait_means=_rounded(values.mean(axis=0)),
        trait_deviations=_rounded(values.std(axis=0)),
        drift=_rounded(drift),
        quality=_rounded(coefficients),
    )


def _terms(faces: Faces) -> np.ndarray:
    values = linearised(faces.traits)
    return features(faces.traits, values.mean(axis=0), values.std(axis=0))


def _measure(
    signature: SignatureModel, curve: Curve, faces: Faces, rng: np.random.Generator
) -> tuple[HeldOutReport, ScoredPairs]:
    pairs, people = person_pairs(faces, signature.signatures(faces.embeddings, faces.traits), rng)
    _require_both_kinds(pairs)
    log_ratios = curve.log_ratio(pairs.cosine, pairs.quality)
    stated, weights = expit(log_ratios), diagnostics.balancing_weights(pairs.is_same)
    bins = diagnostics.reliability(stated, pairs.is_same, weights)
    from sklearn.metrics import brier_score_loss  # slow to import

    report = HeldOutReport(
        people=len(np.unique(faces.person)),
        same_pairs=int(pairs.is_same.sum()),
        different_pairs=int((~pairs.is_same).sum()),
        log_loss=round(diagnostics.log_loss(stated, pairs.is_same, weights), 4),
        brier=round(brier_score_loss(pairs.is_same, stated, sample_weight=weights), 4),
        calibration_error=round(diagnostics.calibration_error(bins), 4),
        true_accepts={
            str(rate): round(diagnostics.true_accept_rate(log_ratios, pairs.is_same, rate), 4)
            for rate in _FALSE_ACCEPT_RATES
        },
        reliability=_rounded(bins),
    )
    return report, ScoredPairs(log_ratios, people)


def _require_both_kinds(pairs: Pairs) -> None:
    if min(pairs.is_same.sum(), (~pairs.is_same).sum()) < MIN_PEOPLE:
        raise CalibrationError("there are too few pairs of faces, alike and unlike, to fit a curve. Add more people.")


def _doubts(report: HeldOutReport, people: int, embedder: EmbedderIdentity) -> list[str]:
    doubts = []
    if people < _ADVISED_PEOPLE:
        doubts.append(f"Fitted on only {people} people; {_ADVISED_PEOPLE} or more give steadier probabilities.")
    if report.true_accepts["0.01"] < _POOR_TRUE_ACCEPTS:
        doubts.append(
            f"{embedder.name} barely tells people apart ({report.true_accepts['0.01']:.0%} true accepts at 1% false). "
            f"Its preprocessing ({embedder.preprocessing}) may be wrong: check --mean, --std and --channels."
        )
    return doubts


def _rounded(values: np.ndarray | list) -> Any:
    return np.round(np.asarray(values, float), 5).tolist()
