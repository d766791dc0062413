"""State each track's answer, and the terms that led to it."""

from collections.abc import Container, Sequence

import numpy as np
from scipy.special import logit

from pipeline.identity.model import IdentityModel, Posterior
from pipeline.identity.people import answers_of
from pipeline.records.cast import Actor
from pipeline.records.results import Candidate, Evidence, Identity

MAX_MARGIN = 99.0  # JSON has no infinity
_MAX_CANDIDATES, _MIN_CANDIDATE_PROBABILITY = 4, 0.001
MAX_PROBABILITY = 0.9999  # only the user is certain
_MAX_STATED_LOG_ODDS = float(logit(MAX_PROBABILITY))
_LEAST = 1e-18


def identities(
    model: IdentityModel,
    posterior: Posterior,
    cast: Sequence[Actor],
    persons: Sequence[int | None],
    corrected: Container[int] = (),
) -> list[Identity]:
    """`persons` has each track's person number, and `corrected` the tracks whose answer the user gave."""
    names = [*(actor.name for actor in cast), None]
    answers, alone = (answers_of(each, model.parameters) for each in (posterior.final, posterior.with_context))
    meets = model.faces.cannot_link
    found = []
    for track, (answer, person) in enumerate(zip(answers.tolist(), persons, strict=True)):
        row, state, is_corrected = posterior.final[track], model.registry.tracks[track], track in corrected
        stated = row if is_corrected else np.minimum(row, MAX_PROBABILITY)
        best_first = np.argsort(-row, kind="stable")[:_MAX_CANDIDATES]
        candidates = [Candidate(name=names[each], probability=round(float(stated[each]), 4)) for each in best_first]
        leading = int(row[:-1].argmax()) if row[:-1].any() else None
        others = meets.indices[meets.indptr[track] : meets.indptr[track + 1]]
        is_explained = leading is not None and not is_corrected
        found.append(
            Identity(
                actor=names[answer],
                person=person,
                probability=round(float(stated[answer]), 4),
                margin=round(_margin(row[best_first]), 3),
                candidates=[each for each in candidates if each.probability >= _MIN_CANDIDATE_PROBABILITY],
                runner_up=next((each for each in candidates if each.name != names[answer]), None),
                changed_by_joint_naming=bool(answer != alone[track]) and not is_corrected,
                duplicate=person is not None and any(persons[other] == person for other in others),
                corrected=is_corrected,
                observations=len(state.weights),
                n_eff=round(state.n_eff, 3),
                log_odds=round(_log_ratio(row[leading], row[-1]), 2) if is_explained else None,
                belief=model.registry.growth(track, leading).round(2).tolist()
                if leading is not None and cast[leading].faces
                else [],
                evidence=_evidence(posterior, track, leading, cast[leading].name)
                if leading is not None and is_explained
                else None,
            )
        )
    return found


def _evidence(posterior: Posterior, track: int, actor: int, name: str) -> Evidence:
    """Each term is how far the log-odds move when it is added to those before it."""
    stages = (posterior.prior, posterior.with_photos, posterior.with_views, posterior.with_context, posterior.final)
    rows = [stage[track] for stage in stages]
    totals = [_log_ratio(row[actor], row[:actor].sum() + row[actor + 1 :].sum()) for row in rows]
    if not rows[0][actor]:  # named by the user, with no photo: the film's views say it all
        totals[:2] = 0, 0
    # Beyond what is ever stated, a step from one certainty to another would read as evidence against.
    stated = np.clip([0, *totals], -_MAX_STATED_LOG_ODDS, _MAX_STATED_LOG_ODDS)
    prior, photos, views, context, other_faces = np.diff(stated.round(2)).round(2).tolist()
    return Evidence(name=name, prior=prior, photos=photos, views=views, context=context, other_faces=other_faces)


def _margin(best_first: np.ndarray) -> float:
    return _log_ratio(*best_first[:2]) if best_first[1:].any() else MAX_MARGIN


def _log_ratio(a: float, b: float) -> float:
    return float(np.log(max(a, _LEAST) / max(b, _LEAST)))
