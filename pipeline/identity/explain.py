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
_TERMS = ("prior", "photos", "views", "context", "other_faces")


def identities(
    model: IdentityModel,
    posterior: Posterior,
    cast: Sequence[Actor],
    persons: Sequence[int | None],
    corrected: Container[int] = (),
    named: Container[int] = (),
) -> list[Identity]:
    """`persons` has each track's person number, `corrected` the tracks whose answer the user gave, and `named` the
    tracks of a person whom the user named.
    """
    names = [*(actor.name for actor in cast), None]
    answers, alone = (answers_of(each, model.parameters) for each in (posterior.final, posterior.with_context))
    meets = model.faces.cannot_link
    terms, found = _evidence_terms(posterior), []
    for track, (answer, person) in enumerate(zip(answers.tolist(), persons, strict=True)):
        row, state, is_corrected = posterior.final[track], model.registry.tracks[track], track in corrected
        stated = row if is_corrected else np.minimum(row, MAX_PROBABILITY)
        best_first = np.argsort(-row, kind="stable")[:_MAX_CANDIDATES]
        candidates = [Candidate(name=names[each], probability=round(float(stated[each]), 4)) for each in best_first]
        leading = int(row[:-1].argmax()) if row[:-1].any() else None
        others = meets.indices[meets.indptr[track] : meets.indptr[track + 1]]
        is_explained = leading is not None and not is_corrected and track not in named
        found.append(
            Identity(
                actor=names[answer],
                person=person,
                probability=round(float(stated[answer]), 4),
                margin=round(_margin(row[best_first]), 3),
                candidates=[each for each in candidates if each.probability >= _MIN_CANDIDATE_PROBABILITY],
                runner_up=next((each for each in candidates if each.name != names[answer]), None),
                changed_by_joint_naming=bool(answer != alone[track]) and not is_corrected and track not in named,
                duplicate=person is not None and any(persons[other] == person for other in others),
                corrected=is_corrected,
                observations=len(state.weights),
                n_eff=round(state.n_eff, 3),
                log_odds=round(_log_ratio(row[leading], row[-1]), 2) if is_explained else None,
                belief=model.belief(track, leading, cast[leading].name)
                if leading is not None and cast[leading].faces
                else [],
                evidence=Evidence(name=cast[leading].name, **dict(zip(_TERMS, terms[track], strict=True)))
                if leading is not None and is_explained
                else None,
            )
        )
    return found


def _evidence_terms(posterior: Posterior) -> list[list[float]]:
    """For each track's leading actor, how far the log-odds move when each term is added to those before it."""
    if posterior.final.shape[1] == 1:
        return []
    is_leading = np.arange(posterior.final.shape[1]) == posterior.final[:, :-1].argmax(axis=1)[:, None]
    stages = (posterior.prior, posterior.with_photos, posterior.with_views, posterior.with_context, posterior.final)
    odds = [each[is_leading].clip(min=_LEAST) / (each * ~is_leading).sum(axis=1).clip(min=_LEAST) for each in stages]
    totals = np.log(np.column_stack(odds))
    totals[posterior.prior[is_leading] == 0, :2] = 0  # named by the user, with no photo: the film's views say it all
    # Beyond what is ever stated, a step from one certainty to another would read as evidence against.
    stated = totals.clip(-_MAX_STATED_LOG_ODDS, _MAX_STATED_LOG_ODDS).round(2)
    return list(np.diff(stated, prepend=0).round(2).tolist())


def _margin(best_first: np.ndarray) -> float:
    return _log_ratio(*best_first[:2]) if best_first[1:].any() else MAX_MARGIN


def _log_ratio(a: float, b: float) -> float:
    return float(np.log(max(a, _LEAST) / max(b, _LEAST)))
