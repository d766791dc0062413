"""The numbers that decide who is the same person across films. `scripts/library_figures.py` measures them.

None is a cosine: a likeness is a share of the cosine that the calibration expects of one person.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class LibraryParameters:
    min_probability: float = 0.9
    """To join a person of the library. Lower leaves fewer people in pieces, and spreads names to look-alikes."""
    min_suggested_probability: float = 0.3
    """To be offered as perhaps the same. Lower offers more strangers."""
    related_films: float = 30.0
    """How many films share someone with a given one. Lower asks more of a match as the library grows."""
    shared_cast_shares: tuple[float, ...] = (0.1, 0.5, 0.9)
    """Of two related films: from one actor in common to two episodes. The first is never more than one lead."""
    likenesses: tuple[float, ...] = (0.7, 0.9, 1.1)
    """Of one person in two films: from years apart to one shoot."""
    likeness_priors: tuple[float, ...] = (0.05, 0.2, 0.75)
    """More on the first joins one actor across years with nobody to vouch for it, and more look-alikes."""
    max_likeness: float = 1.3
    """A closer match than this is a shared pose, and no more evidence."""
    look_alike_likeness: float = 0.7
    """Of two clear faces that look alike. It rises to 1 for poor ones. Higher asks for a closer match."""
    look_alike_probabilities: tuple[float, float] = (1e-4, 0.1)
    """Where strangers are unrelated, and where they are kindred. Higher splits people."""
    kindred_likeness: float = 0.4
    """Strangers this alike count as kindred. Lower expects look-alikes in more films."""
    poor_to_clear_quality: tuple[float, float] = (0.35, 0.55)
    """Over this range a person's views go from poor to clear. Lower joins everyone's profiles."""
    strengths: tuple[float, float] = (1.5, 4.5)
    """On the log ratios of one track, and of very many, whose poses average out. Higher is surer either way."""
    half_strength_tracks: float = 4.0
    """The tracks that reach about half way between those."""
    cohort_prior_faces: float = 0.4
    """The weight of "strangers are unrelated" against the strangers seen. Higher trusts the calibration."""
    neighbours: int = 5
    """Similar people of other films who count as strangers too. A clip of one person has no others."""
    neighbour_weight: float = 0.3
    """Each may be the same person, not yet joined. Higher keeps look-alikes apart, and pieces too."""
