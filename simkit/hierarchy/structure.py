"""What each effect, and the share, depends on.

Each has a mean for every cell and a slope on every covariate, unless a formula says otherwise. A
formula ties cells together: their values are then `basis @ coefficients`, where every coefficient
has the parameter's own prior. So the priors do not depend on how a factor happens to be coded.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import expit, logit

from simkit.base.errors import InputError, TooLittleData, unknown
from simkit.base.limits import MAX_COEFFICIENTS
from simkit.base.names import key
from simkit.experiment.episodes import Episodes
from simkit.experiment.layout import LIST, ORDER, WITHIN, Layout
from simkit.hierarchy.formulas import AS_FACTOR, SQUARE, TRANSFORMS, Formula, Part
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameter, Parameters, Population
from simkit.inference.priors import Beta, Normal, Prior

CONSISTENCY_PRIOR = Beta(2, 2)
USUAL_CONSISTENCY = 0.5
SLOPE_PRIOR = 0.5  # a slope's scale, as a part of that of the effect's SD
SHARE_SCALE = 2  # which stands in for that, as the share has no SD
LIABILITY_SD = math.pi / math.sqrt(3)  # of the logistic distribution, which the share's logit cuts


class Term(NamedTuple):
    """The mean of an effect or the share, or one of its slopes."""

    subject: str
    parameter: str
    covariate: tuple[Part, ...]  # a product; empty for the mean
    basis: np.ndarray  # (cell, coefficient)
    place: slice  # among the subject's coefficients
    is_share: bool  # its values are proportions, and its coefficients their logits

    @property
    def label(self) -> str:
        return _label(self.covariate)

    @property
    def by_group(self) -> bool:
        return not self.covariate or self.basis.shape[1] > 1

    def values(self, coefficients: np.ndarray) -> np.ndarray:
        found = coefficients @ self.basis.T if self.by_group else coefficients
        return expit(found) if self.is_share else found

    def from_free(self, free: np.ndarray) -> np.ndarray:
        """Its values, from coefficients on the scale of its prior."""
        if self.basis.shape[1] == len(self.basis):
            return free
        return self.values(logit(free) if self.is_share else free)

    def free(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `from_free`."""
        if self.basis.shape[1] == values.shape[-1]:
            return values
        found = (logit(values) if self.is_share else values) @ np.linalg.pinv(self.basis).T
        return expit(found) if self.is_share else found


@dataclass(frozen=True)
class Structure:
    model: Model
    layout: Layout
    formulas: tuple[Formula, ...] = ()  # any for an effect that the model lacks are passed over

    @property
    def subjects(self) -> list[str]:
        share = [self.model.members.share] if self.model.members else []
        return [*share, *(effect.name for effect in self.model.all_effects)]

    @property
    def is_plain(self) -> bool:
        """Whether each person is in one cell, and each cell simply has its own values."""
        cells = len(self.layout.cells)
        are_free = all(not x.covariate and x.basis.shape[1] == cells for x in self.terms)
        return are_free and not self.layout.has_episodes

    @property
    def session_effects(self) -> tuple[str, ...]:
        """Those that the interleaved lists of a session share."""
        return self.model.of_session if self.layout.count(LIST) > 1 else ()

    @property
    def consistent(self) -> tuple[str, ...]:
        """The subjects of which a person has several values."""
        if not self.layout.has_episodes:
            return ()
        once = self.session_effects if self.layout.count(WITHIN) == 1 else ()
        return tuple(name for name in self.subjects if name not in once)

    @cached_property
    def terms(self) -> list[Term]:
        return [term for subject in self.subjects for term in self._terms_of(subject)]

    @property
    def slopes(self) -> list[Term]:
        return [term for term in self.terms if term.covariate]

    def parameters(self, likelihood: Likelihood) -> Parameters:
        scales = {effect.name: effect.sd_prior for effect in self.model.all_effects}
        found = self.model.parameters(likelihood)
        for term in self.slopes:
            prior = Normal(0, SLOPE_PRIOR * scales.get(term.subject, SHARE_SCALE))
            effect = term.subject if term.subject in scales else None
            found[term.parameter] = Parameter(term.parameter, prior, 0, None, term.by_group, effect)
        for subject in self.consistent:
            name = f"{subject}_consistency"
            effect = subject if subject in scales else None
            found[name] = Parameter(name, CONSISTENCY_PRIOR, USUAL_CONSISTENCY, effect=effect)
        return found

    def free(self, population: Population) -> Population:
        """With as many values of each parameter as have a prior of their own."""
        terms = (term for term in self.terms if term.parameter in population)
        return population | {
            term.parameter: term.free(population[term.parameter]) for term in terms
        }

    def columns(self, episodes: Episodes, *, standardised: bool = True) -> dict[str, np.ndarray]:
        """What each slope multiplies, by its label."""

        def of_part(part: Part) -> np.ndarray:
            is_order = part.column == ORDER and self.layout.order
            values = episodes.scores[self.layout.order or "" if is_order else part.column]
            if part.transform in TRANSFORMS:
                if values.min() < 0 or (part.transform == "log" and values.min() == 0):
                    raise TooLittleData(f"{part} is undefined where the value is {values.min():g}.")
                values = TRANSFORMS[part.transform](values)
            if is_order:
                values = values - (values.min() + values.max()) / 2
            elif standardised:
                each = values[episodes.firsts]
                values = (values - each.mean()) / (each.std(ddof=1) if np.ptp(each) else 1)
            return values**2 if part.transform == SQUARE else values

        products = {term.label: term.covariate for term in self.slopes}
        return {label: np.prod(list(map(of_part, parts)), 0) for label, parts in products.items()}

    def _terms_of(self, subject: str) -> list[Term]:
        by_covariate: dict[tuple[Part, ...], list[frozenset[str]]] = {(): [frozenset()]}
        for covariate, factors in self._products(subject):
            by_covariate.setdefault(covariate, []).append(factors)
        is_share = bool(self.model.members and subject == self.model.members.share)
        found, start = [], 0
        for covariate, sets in by_covariate.items():
            basis = _basis(self.layout, sets)
            name = subject if is_share else f"{subject}_mean"
            name = f"{subject}_per_{_label(covariate)}" if covariate else name
            place = slice(start, start := start + basis.shape[1])
            found.append(Term(subject, name, covariate, basis, place, is_share and not covariate))
        if start > MAX_COEFFICIENTS:
            raise InputError(
                f"{subject} has {start} coefficients; the limit is {MAX_COEFFICIENTS}."
            )
        return found

    def _products(self, subject: str) -> Iterable[tuple[tuple[Part, ...], frozenset[str]]]:
        """Each term as its covariates and its factors."""
        layout = self.layout
        barred = set(layout.names(LIST)) if subject in self.session_effects else set()
        formula = next((one for one in self.formulas if one.subject == subject), None)
        if formula is None:
            yield (), frozenset(factor.name for factor in layout.factors) - barred
            for name in (*layout.covariates, *([ORDER] if layout.order else [])):
                yield (Part(name),), frozenset()
            return
        for parts in formula.terms:
            factors, covariates = self._sorted(parts)
            if factors & barred:
                raise InputError(
                    f"The lists of a session share one {subject}, so it cannot depend on "
                    f"{min(barred)!r}."
                )
            yield covariates, factors

    def _sorted(self, parts: Sequence[Part]) -> tuple[frozenset[str], tuple[Part, ...]]:
        layout = self.layout
        factors = {key(factor.name): factor.name for factor in layout.factors}
        numbers = {key(name): name for name in (*layout.covariates, *layout.in_formulas)}
        numbers |= {key(layout.order): ORDER} if layout.order else {}
        found, covariates = set(), set()
        for column, transform in parts:
            if key(column) in factors and transform in ("", AS_FACTOR):
                found.add(factors[key(column)])
            elif key(column) in numbers and transform != AS_FACTOR:
                covariates.add(Part(numbers[key(column)], transform))
            elif key(column) in factors | numbers:
                kind = "covariate" if transform == AS_FACTOR else "factor"
                raise InputError(
                    f"{column!r} is a {kind}, so there is no {Part(column, transform)}."
                )
            else:
                raise unknown("name in a formula", column, (factors | numbers).values())
        return frozenset(found), tuple(sorted(covariates))


def is_structural(name: str) -> bool:
    """Whether a parameter of this name would come from the design, and not from the model."""
    return "_per_" in name or name.endswith("_consistency")


def structural_prior(name: str, numbers: Sequence[float]) -> Prior:
    return Beta(*numbers) if name.endswith("_consistency") else Normal(*numbers)


def _label(covariate: tuple[Part, ...]) -> str:
    return ":".join(map(str, covariate)).replace("/", "_").replace("[", "(").replace("]", ")")


def _basis(layout: Layout, sets: list[frozenset[str]]) -> np.ndarray:
    """For the cell values that a sum of terms allows, each of which depends on a set of factors.

    Its rows add up to 1, and so do their squares, so a cell keeps the mean and SD of the prior.
    """
    widest = [one for one in dict.fromkeys(sets) if not any(one < other for other in sets)]
    indicators = np.hstack([_indicators(layout, factors) for factors in widest])
    if len(widest) == 1:
        return indicators
    axes = linalg.orth(indicators)
    cells, size = axes.shape
    # A reflection, which takes the direction of equal coefficients to that of equal cells.
    mirror = axes.sum(0) / math.sqrt(cells) - 1 / math.sqrt(size)
    if (length := mirror @ mirror) > 1e-12:
        axes = axes - 2 * np.outer(axes @ mirror, mirror) / length
    return axes * math.sqrt(cells / size)


def _indicators(layout: Layout, names: frozenset[str]) -> np.ndarray:
    factors = [factor for factor in layout.factors if factor.name in names]
    own = [tuple(cell[factor.name] for factor in factors) for cell in layout.cells]
    every = list(itertools.product(*(factor.levels for factor in factors)))
    return np.array([[float(mine == one) for one in every] for mine in own])
