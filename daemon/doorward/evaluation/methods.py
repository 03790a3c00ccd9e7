"""Fits each method to a gallery, and tunes it on the validation photos if there are any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median_low

import numpy as np

from doorward.arrays import Floats
from doorward.errors import DoorwardError
from doorward.evaluation.dataset import MOST_TRAINING_PHOTOS, Dataset, Samples
from doorward.evaluation.settings import MethodName, MethodSettings
from doorward.evaluation.trials import rank
from doorward.matching.matcher import BudgetedMatcher, Matcher, choose
from doorward.matching.one_against_all import fit_one_against_all
from doorward.matching.paper_tree import fit_paper_tree
from doorward.matching.sparse_models import fit_sparse_models, tune_sparse_models
from doorward.matching.tree_matcher import fit_tree

# The paper's two heuristics: a cap on traversals, and a stop learned from the first few probes.
TRAVERSAL_SHARE, FIRST_PROBES = 0.15, 25

_LATENT_VECTORS = (2, 5, 10, 20, 40)
# Of equals, the first is chosen.
_LEAPS = [(ridge, features) for features in (2000, 1000, 500) for ridge in (10.0, 1.0, 100.0)]
_COMPONENTS = (5, 10, 15, 20, 30, 40, 60, 100, 150)
_MOST_SUBJECTS: dict[MethodName, int] = {
    "lars-en": 300,
    "one-against-all": 2000,
    "paper-tree": 5000,
}
_MOST_PHOTOS, _MOST_LONG_PHOTOS, _LONG_FEATURES = 20_000, 5000, 2000


@dataclass(frozen=True, slots=True)
class Fitted:
    matcher: Matcher
    parameters: dict[str, float] = field(default_factory=dict)  # What was chosen, for the record.
    # For a tree: its searches by name, before a budget cuts them short.
    searches: dict[str, BudgetedMatcher] = field(default_factory=dict)


def check_size(dataset: Dataset, photos: int, method: MethodName) -> None:
    """Refuse, before any photo is read, a gallery that the method would take hours to fit."""
    most = _MOST_PHOTOS
    if dataset.reader.length > _LONG_FEATURES:  # Then a fit takes time in the cube of the photos.
        most = _MOST_LONG_PHOTOS // (5 if method == "lars-en" else 1)
    if photos > most:
        raise DoorwardError(
            f"With these features, the matcher '{method}' takes {most:,} gallery photos and "
            f"morphs, and there are {photos:,}: enrol fewer."
        )
    if len(dataset.labels) > (most := _MOST_SUBJECTS.get(method, photos)):
        raise DoorwardError(
            f"The matcher '{method}' is measured on at most {most:,} people, and this gallery has "
            f"{len(dataset.labels):,}: enrol fewer, or choose another matcher."
        )


def fit(dataset: Dataset, gallery: Samples, settings: MethodSettings) -> Fitted:
    match settings.name:
        case "tree":
            return _our_tree(gallery, centre=dataset.reader.settings.name != "template")
        case "paper-tree":
            return _paper_tree(dataset, gallery, settings)
        case "one-against-all":
            others = dataset.training if settings.counter_examples else None
            if others is None and settings.counter_examples:
                others = _people_at_large(dataset)
            method = partial(fit_one_against_all, counter_examples=others)
            return _tuned(method, _LATENT_VECTORS, gallery, dataset.validation)
        case "lars-en":
            return _sparse(dataset, gallery)
        case _:
            return _baseline(settings.name, gallery, dataset.validation)


def _baseline(name: MethodName, gallery: Samples, validation: Samples) -> Fitted:
    from doorward.matching import baselines  # scikit-learn takes a second to import.

    rows, labels = gallery.rows, gallery.labels
    components = [count for count in _COMPONENTS if count < min(rows.shape)] or [1]
    match name:
        case "nearest":
            return Fitted(baselines.fit_nearest(rows, labels))
        case "eigen":
            return _tuned(baselines.fit_eigen, components, gallery, validation, spanned=True)
        case "fisher":
            return _tuned(baselines.fit_fisher, components, gallery, validation, spanned=True)
        case "procrustes":
            return Fitted(baselines.fit_procrustes(rows, labels))
        case _:
            return _tuned(baselines.fit_refined_procrustes, components, gallery, validation)


def _tuned(
    method: Callable[..., Matcher],
    choices: Sequence[int],
    gallery: Samples,
    validation: Samples,
    *,
    spanned: bool = False,
) -> Fitted:
    """With the number of components that names most validation photos rightly.

    A `spanned` method sees only the span of the gallery, so its trials run there, far quicker.
    """
    if not len(validation.rows):
        return Fitted(method(gallery.rows, gallery.labels))
    rows = gallery.rows
    if spanned and len(rows) < rows.shape[1]:
        span = np.linalg.qr(rows.T).Q
        rows, validation = rows @ span, replace(validation, rows=validation.rows @ span)

    trials = (rank(method(rows, gallery.labels, components=count), validation) for count in choices)
    named = np.array([np.sum(trial.places == 1) for trial in trials])
    # Few validation photos leave many ties, of which the two ends are the likeliest to fail.
    best = median_low(np.compress(named == named.max(), choices).tolist())
    return Fitted(method(gallery.rows, gallery.labels, components=best), {"components": best})


def _people_at_large(dataset: Dataset, count: int = MOST_TRAINING_PHOTOS) -> Floats | None:
    """Made-up counter-examples, as a gallery uses. Only templates have a reference to draw from."""
    profile = dataset.reader.profile
    if profile is None or dataset.reader.settings.name != "template":
        return None
    return profile.reference.sample(count, np.random.default_rng(0))


def _sparse(dataset: Dataset, gallery: Samples) -> Fitted:
    rows, labels, validation = gallery.rows, gallery.labels, dataset.validation
    if not len(validation.rows):
        models = fit_sparse_models(rows, labels, counter_examples=_people_at_large(dataset, 400))
    elif rows.shape[1] <= _LONG_FEATURES:
        models = tune_sparse_models(rows, labels, validation.rows, validation.labels)
    else:  # Every step of every path would take minutes, so leap to a few places along them.
        fits = (fit_sparse_models(rows, labels, ridge=r, features=size) for r, size in _LEAPS)
        models = choose(fits, validation.rows, validation.labels)
    steps = {} if models.steps is None else {"steps": models.steps}
    return Fitted(models, {"ridge": models.ridge, **steps, "selected": float(models.sizes.mean())})


def _paper_tree(dataset: Dataset, gallery: Samples, settings: MethodSettings) -> Fitted:
    training_set = dataset.training if settings.split == "k-means" else None
    tree = fit_paper_tree(
        gallery.rows, gallery.labels, split=settings.split, training_set=training_set
    )
    probes = dataset.probes.rows  # Their labels play no part.
    first = np.random.default_rng(0).permutation(len(probes))[:FIRST_PROBES]
    stopped = tree.with_median_stop(probes[first]) if len(first) else tree
    searches: dict[str, BudgetedMatcher] = {"cap": tree, "cap and median stop": stopped}
    return Fitted(stopped.with_budget(TRAVERSAL_SHARE), searches=searches)


def _our_tree(gallery: Samples, *, centre: bool) -> Fitted:
    tree = fit_tree(gallery.rows, gallery.labels, centre=centre)
    # It is made for templates: on long features, a search at each budget would take minutes.
    is_long = gallery.rows.shape[1] > _LONG_FEATURES
    return Fitted(tree, searches={} if is_long else {"budget": tree})
