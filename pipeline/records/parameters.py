"""Every number that shapes a decision, with what it trades.

The user's settings come first, from `ResolveSettings`. `scripts/tuning.py` moves each of the model's numbers down
and up, and chooses among them leaving one source out; docs/figures.md has the outcome. The model's symbols are
those of `model.py`. None is a cosine: a likeness is a share of the cosine that the calibration expects of one person.
"""

from typing import Any, NamedTuple

from pydantic import Field, PositiveFloat

from pipeline.records.settings import ResolveSettings


class BodyCues(NamedTuple):
    """Something for each cue to whose a body is: its values, or its weight."""

    prior: Any
    confidence: Any  # the detector's
    height: Any  # the log of its share of the picture's
    extras: Any  # how many others in the nearby shots show no face
    outfit: Any  # how much better it matches this person's colours than everyone's
    place: Any  # the person is at that place in a shot from the same camera
    presence: Any  # the log of the person's share of the nearby shots
    reverse_shot: Any  # it is a shoulder in the foreground, and the film cuts to this person's face


class Parameters(ResolveSettings):
    # The film's views.
    weak_view_probability: float = Field(default=0.3, ge=0, lt=1)
    """How often one person's two views match less than promised. Higher joins more profiles, and more look-alikes."""
    weak_view_likeness: float = Field(default=0.4, gt=0, le=1)
    """The likeness of such views when one is as poor as can be. It rises to 1 with that view's quality."""
    look_alike_probability: float = Field(default=0.03, ge=0, lt=1)
    """How often two people in one film look alike. At 0 such leads merge; higher splits people."""
    look_alike_likeness: float = Field(default=0.4, gt=0, le=1)
    """How alike they are. Higher asks for a closer match before a face is sure."""
    max_view_likeness: float = Field(default=1.5, gt=0)
    """A closer match than this is a shared pose, and no more evidence. Higher lets a pose pass for a person."""
    adaptation_prior_pairs: float = Field(default=2.0, gt=0)
    """The pairs of different people at which the film's common look is half trusted. Higher trusts the calibration."""
    next_track_pairs: float = Field(default=8.0, ge=0)
    """What all pairs of tracks in turn are worth there. At 0, look-alikes merge in a film with no two-shots."""
    poor_to_clear_quality: tuple[float, float] = (0.4, 0.6)
    """Over this range a track goes from poor to clear. Higher takes some identity out with the poor faces' look."""
    poor_look_prior_tracks: float = Field(default=15.0, gt=0)
    """The poor tracks at which their common look is half trusted. Higher clusters everyone's profiles together."""

    # Clusters.
    cluster_log_odds: float = 2.0
    """What the faces must show for two clusters to merge for good. Higher leaves more to doubt and to context."""
    shared_frame_log_ratio: float = Field(default=-3.5, le=0)
    """Against two faces in one frame being one person. Lower denies mirrors; higher lets neighbours in."""

    # Context.
    newcomer_prior: float = Field(default=0.25, gt=0)
    """The share of tracks expected to show someone new, in a film of 50. Lower names more poor faces, and extras."""
    newcomer_exponent: float = Field(default=0.7, ge=0)
    """How fast that falls as a film has more tracks. At 0, a clip's two people merge and a feature's leads split."""
    nearby_s: float = Field(default=200.0, gt=0)
    """How far presence and clothes carry. Longer has more to go on, but crosses changes of costume."""
    nearby_share: float = Field(default=0.9, ge=0, lt=1)
    """How much of a person's prior comes from nearby tracks rather than the whole film."""
    clothes_slope: float = Field(default=12.0, ge=0)
    """Log ratio for each unit of colour overlap. Steeper tells similar costumes apart, and is upset by lighting."""
    even_clothes_quantile: float = Field(default=0.85, ge=0, le=1)
    """Clothes say nothing when they match as well as this share of different people's do, as with uniforms."""
    even_clothes_overlap: tuple[float, float] = (0.6, 0.9)
    """The least that such an overlap may be, and what it is taken to be with no two people in a frame."""
    max_clothes_log_ratio: float = Field(default=3.0, ge=0)
    """The most that clothes say either way. Higher makes a change of costume split a person."""
    max_context_log_odds: float = 2.0
    """The most that context gives a person over someone new. Higher names an extra in the lead's suit, unseen."""

    # Photos.
    photo_weight: float = Field(default=2.4, gt=0)
    """On a cluster's log ratio against the photos. With a typical track's strength it comes to about 1.5."""
    photo_likenesses: tuple[PositiveFloat, ...] = Field(default=(0.55, 0.8, 1.05, 1.3), min_length=1)
    """From an old photo to a still of the film. A lower first value accepts older photos, and more look-alikes."""
    presence_prior_actors: float = Field(default=0.5, gt=0)
    """The weight of "even odds" against how many other actors are found. Lower doubts the wrong film's cast more."""
    cohort_prior_pairs: float = Field(default=2.0, gt=0)
    """The weight of what is assumed of strangers against those seen. Higher is surer with few to compare with."""
    assumed_stranger_level: float = 1.5
    """What a stranger scores until some are seen, in the calibration's deviations. Lower trusts a lone photo more."""
    other_look_odds: float = Field(default=0.05, ge=0)
    """That an actor who is found also appears as a second person, in another look. Higher lets look-alikes in."""

    # The numbers below were set by looking at results, and have not been swept.

    # What an unnamed face must show to be listed. Lower lists hands and lamps; higher drops bit parts.
    min_person_confidence: float = 0.85
    """The detector's, at its best."""
    min_recurring_quality: float = 0.5
    """Pooled over two or more shots."""
    min_one_off_quality: float = 0.6
    """In a single shot."""
    min_one_off_s: float = 1.0
    """Likewise."""

    # Enrolment.
    enrol_log_ratio: float = 3.0
    """A group photo's face must match the other photos, and beat its neighbours, by this. Higher skips more."""
    bystander_height_share: float = 0.5
    """A face under this share of the largest one's height is not the photo's subject. Higher guesses more."""
    same_photo_face_log_ratio: float = 7.0
    """To warn of one face under two names, before the prior for the number of pairs. Lower warns of look-alikes."""

    # Tracks.
    continuity_log_ratio: float = 4.0
    """For a face found where one just was. Higher bridges more turns of the head, and more missed cuts."""
    in_shot_likenesses: tuple[float, float] = (0.35, 1.5)
    """How alike two people are within a shot, and how alike one person stays. Higher ends tracks at a turned head."""
    unchanged_log_odds: float = 1.0
    """That a face in one place stays the same. It is low because a needless break is mended by clustering."""
    wander_heights: float = Field(default=0.25, gt=0)
    """How far a face moves between samples, in face heights. Higher follows action, and jumps between neighbours."""
    wander_heights_per_s: float = Field(default=0.6, ge=0)
    """How that grows while the face is hidden."""
    unseen_log_ratio_per_s: float = -1.0
    """A face that is there is usually found. Lower breaks tracks at occlusions."""
    faceless_log_ratio_per_s: float = -4.0
    """Added where one side was too unclear to embed. Higher follows more profiles, and strays onto more objects."""
    max_in_shot_log_ratio: float = 5.0
    """Two faces of one shot share light and lens, which flatters their likeness. Higher lets it overrule position."""
    same_shot_likeness: float = 1.1
    """What a face must keep when the whole picture is replaced. Lower lets look-alikes across a missed transition."""
    max_unvouched_s: float = 0.75
    """How long a track may run on into a replaced picture with no face embedded. Lower trims tracks in a pan."""
    clear_confidence: float = 0.88
    """One detection this sure makes a track. Lower admits hands and flowers."""
    fair_confidence: float = 0.72
    """So does one this sure, if the track is steady. Higher loses profiles."""
    steady_confidence: float = 0.65
    """A steady track reaches this in a quarter of its samples."""
    joins_at_a_shared_sample: bool = True
    """A detector sometimes finds a face twice in the sample where one tracklet ends and the next begins."""
    double_box_samples: int = 3
    """A second box on one face lasts at most this long. Higher drops people who pass behind."""
    double_box_heights: float = 0.7
    """And stays this near."""
    crossing_heights: float = 1.2
    """Tracks that come this near may have exchanged faces; see `test_exchanges`."""

    # Bodies. `scripts/fit_bodies.py` fits the weights, and measures the rest.
    body_cue_weights: BodyCues = BodyCues(-5.17, 6.02, 1.58, -1.36, 15.55, 4.25, 0.82, 6.8)
    min_body_probability: float = 0.7
    """To name a body from other shots. Lower names more people, and more of them wrongly."""
    uniform_overlaps: tuple[float, float] = (0.88, 0.94)
    """Over this range, clothes go from one person's to everyone's. Higher names people in uniform by guesswork."""
    carried_probability: float = 0.95
    """That a body is the same person as when their face showed."""

    # Scenes. `scripts/scene_figures.py` moves these down and up.
    scene_reach_shots: int = 30
    """The furthest apart that two shots bear on each other. Further costs time."""
    scene_memory_shots: float = Field(default=2.2, gt=0)
    """A shot this far off weighs a quarter. Longer splits a long scene wherever its set-ups change."""
    insert_probability: float = Field(default=0.08, gt=0, lt=1)
    """That a shot is like no other in its scene. Lower makes scenes of inserts; higher misses brief scenes."""
    usual_palette_distance: float = Field(default=0.57, gt=0)
    """The Hellinger distance at which two palettes say nothing, until the film says otherwise. Higher merges."""
    same_palette_distance: float = Field(default=0.17, gt=0)
    """A closer palette is no more evidence. Lower ties only repeats of one set-up."""
    palette_exponent: float = Field(default=6.5, ge=0)
    """How steeply distance counts. Higher tells similar places apart, and splits on a change of light."""
    chance_set_up_likeness: float = 0.4
    """The correlation of layouts that two places reach by chance. Lower ties any two close-ups."""
    set_up_slope: float = Field(default=10.0, ge=0)
    """Log ratio for each unit of correlation above that."""
    set_up_log_ratio: float = Field(default=3.7, ge=0)
    """The most that a returning set-up says. Higher joins intercut scenes."""
    same_person_log_ratio: float = 2.0
    """For two shots that share someone. Higher follows a lead from place to place."""
    other_people_log_ratio: float = -1.2
    """For two that show only different people. Lower splits where someone new walks in."""
    scene_prior_shots: float = Field(default=40.0, gt=0)
    """The weight of these figures against the film's own averages. Lower splits a clip of one scene."""
    scene_cost: float = 0.7
    """The prior against each scene, in nats. Higher merges."""
    gradual_log_ratio: float = Field(default=1.7, ge=0)
    """Taken off that after a fade, dissolve or wipe, where they are rare. Higher splits on a jump in time."""
    min_scene_s: float = 15.0
    """A shorter scene pays `brevity_cost` for each e-fold."""
    min_scene_share: float = 0.15
    """Or shorter than this share of the film, if that is less: a short film has short scenes."""
    brevity_cost: float = Field(default=2.3, ge=0)
    """Lower makes scenes of titles and establishing shots."""

    def newcomer_odds(self, track_count: int) -> float:
        """The longer a film has run, the likelier it is that a face is one that it has shown already."""
        return float(self.newcomer_prior * (50 / track_count) ** self.newcomer_exponent)

    @property
    def least_body_probability(self) -> float:
        return max(self.min_probability, self.min_body_probability)

    @property
    def view_weight(self) -> float:
        """At a `film_weight` of 0 the film's views name nobody, but they still find its people."""
        return self.film_weight or ResolveSettings().film_weight

    @staticmethod
    def of(settings: ResolveSettings) -> "Parameters":
        """Not checked again, so that a sweep can try `rho_max` 1 as a baseline."""
        if isinstance(settings, Parameters):
            return settings
        return Parameters().model_copy(update=settings.model_dump(include=set(ResolveSettings.model_fields)))
