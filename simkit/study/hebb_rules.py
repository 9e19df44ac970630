"""Decision rules for Hebb experiments."""

import re
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field
from scipy import stats

from simkit.errors import InputError, unknown
from simkit.hebb import models
from simkit.hebb.population import is_shared, readable
from simkit.hebb.simulator import draw_people, noise_from
from simkit.hebb.slopes import person_slopes
from simkit.study import hebb_scoring
from simkit.study.hebb_job import HebbJob
from simkit.study.model_recovery import choices
from simkit.study.rule import Contrast, Level, Rule, check_contrast, decided

TRUE_SLOPE_PEOPLE = 4000
NO_SPREAD = 1e-9  # slopes that differ by less differ by rounding alone


class PosteriorRule(Rule):
    """A rule about one quantity, or about its difference between two groups."""

    analysis = "fit"
    quantity: str = "learner_share"
    contrast: Contrast | None = None
    level: Level = 0.95

    def check(self, job: HebbJob) -> None:
        check_contrast(self.contrast, list(job.world.values))
        model = job.analysis.model
        example = {name: np.array([x]) for name, x in model.truth.items()}
        if job.analysis.likelihood == "binomial" or job.design.items == 1:
            del example["item_correlation"]
        known = [*example, *readable(model, example, job.scale, self._begun_by)]
        if self.quantity not in known:
            raise unknown(f"quantity of the {model.name} model", self.quantity, known)
        if not all(1 < cycle <= job.design.cycles for cycle in self._begun_by):
            raise InputError(f"{self.quantity} needs a cycle from 2 to {job.design.cycles}.")
        if self.contrast and is_shared(self.quantity):
            raise InputError(f"{self.quantity} is shared by the groups, so it has no contrast.")
        if len(job.world.values) > 1 and not self.contrast and not is_shared(self.quantity):
            raise InputError("With groups, the decision needs contrast = [GROUP, OTHER].")

    def check_data(self, job: HebbJob, trials: xr.Dataset) -> None:
        first, last = trials.cycle.values[[0, -1]]
        if not all(first < cycle <= last for cycle in self._begun_by):
            raise InputError(f"The data have cycles {first} to {last}, so no {self.quantity}.")

    def interval(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        draws = self._reduced(job, hebb_scoring.drawn(job, records, self._begun_by)[self.quantity])
        lower, upper = np.quantile(draws, [(1 - self.level) / 2, (1 + self.level) / 2], axis=1)
        return pd.DataFrame({"estimate": draws.mean(1), "lower": lower, "upper": upper})

    def true_effect(self, job: HebbJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        true = hebb_scoring.true(job, list(numbers), self._begun_by).get(self.quantity)
        return np.full(len(numbers), np.nan) if true is None else self._reduced(job, true)

    def null(self, job: HebbJob) -> HebbJob | None:
        return job.without_effect(self.contrast[1]) if self.contrast else None

    @property
    def subject(self) -> str:
        return self.quantity + (" in {} minus {}".format(*self.contrast) if self.contrast else "")

    @property
    def its_interval(self) -> str:
        return f"the {100 * self.level:g}% interval of {self.subject}"

    @property
    def _begun_by(self) -> list[int]:
        return [int(cycle) for cycle in re.findall(r"^begun_by_(\d+)$", self.quantity)]

    def _reduced(self, job: HebbJob, by_group: np.ndarray) -> np.ndarray:
        if not self.contrast:
            return by_group[..., 0]
        first, second = map(hebb_scoring.group_order(job).index, self.contrast)
        return by_group[..., first] - by_group[..., second]


class Interval(PosteriorRule):
    name = "interval"
    value: float = 0.0

    def check(self, job: HebbJob) -> None:
        super().check(job)
        positive = is_shared(self.quantity) or not self.quantity.endswith(("_mean", "_per_cycle"))
        if positive and not self.contrast and self.value <= 0:
            raise InputError(
                f"The interval of {self.quantity} excludes {self.value:g} in every fit. Set "
                "decision.value "
                'or a contrast; or, to ask whether anyone learns, use rule = "model".'
            )

    def decide(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        found = self.interval(job, records)
        met = (found.lower > self.value) | (found.upper < self.value)
        return found.assign(decision=decided(met, found.lower, found.upper))

    def zero(self) -> float:
        return self.value

    def describe(self) -> str:
        return f"{self.its_interval} excludes {self.value:g}"


class Equivalence(PosteriorRule):
    name = "equivalence"
    region: tuple[float, float]

    def check(self, job: HebbJob) -> None:
        super().check(job)
        if self.region[0] >= self.region[1]:
            raise InputError("decision.region must run from low to high.")

    def decide(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        found = self.interval(job, records)
        met = (found.lower > self.region[0]) & (found.upper < self.region[1])
        return found.assign(decision=decided(met, found.lower, found.upper))

    def zero(self) -> float:
        return np.nan

    def describe(self) -> str:
        return f"{self.its_interval} lies between {self.region[0]:g} and {self.region[1]:g}"


class Precision(PosteriorRule):
    name = "precision"
    width: Annotated[float, Field(gt=0)]

    def decide(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        found = self.interval(job, records)
        width = found.upper - found.lower
        return found.assign(decision=decided(width <= self.width, width))

    def zero(self) -> float:
        return np.nan

    def describe(self) -> str:
        return f"{self.its_interval} is at most {self.width:g} wide"


class BayesFactor(PosteriorRule):
    name = "bayes-factor"
    threshold: Annotated[float, Field(gt=1)] = 3.0
    favouring: Literal["difference", "no-difference"] = "difference"

    def check(self, job: HebbJob) -> None:
        super().check(job)
        if not self.contrast or self.quantity not in job.analysis.model.truth:
            raise InputError(
                "A Bayes factor needs a contrast, and as its quantity the share or a _mean."
            )

    def decide(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        first, second = map(hebb_scoring.group_order(job).index, self.contrast or ())
        log = records.log_bayes_factor.sel(parameter=self.quantity).values[:, first, second]
        support, limit = log if self.favouring == "difference" else -log, np.log(self.threshold)
        return self.interval(job, records).assign(
            log_bayes_factor=log,
            decision=decided(support > limit, log),
            against=decided(support < -limit, log),
        )

    def zero(self) -> float:
        return 0.0 if self.favouring == "difference" else np.nan

    def describe(self) -> str:
        return (
            f"the Bayes factor for {self.favouring.replace('-', ' ')} in {self.subject} exceeds "
            f"{self.threshold:g}"
        )


class ModelChosen(Rule):
    name, analysis = "model", "compare"
    model: Any = None  # by default, any model of learning

    def check(self, job: HebbJob) -> None:
        if self.model is not None and models.find(self.model) not in job.analysis.models:
            raise InputError("decision.model must be among analysis.models.")
        if self.model is None and len({model.learns for model in job.analysis.models}) < 2:
            raise InputError(
                "A claim of learning needs no-learning and a model of learning in analysis.models."
            )

    def decide(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        found = choices(records)
        decision = (
            found.claimed if self.model is None else found.chosen == models.find(self.model).name
        )
        return pd.DataFrame({"decision": decision.astype(bool), "chosen": found.chosen})

    def null(self, job: HebbJob) -> HebbJob:
        return job.without_effect(None)

    def describe(self) -> str:
        return (
            "the chosen model is "
            f"{'one of learning' if self.model is None else models.find(self.model).name}"
        )


class Slopes(Rule):
    """A t test of each person's repeated-minus-filler slope; between groups, Welch's."""

    name = analysis = "slopes"
    why_undecided = "Everyone has the same slope, so there is no t test."
    contrast: Contrast | None = None
    alpha: Level = 0.05

    def check(self, job: HebbJob) -> None:
        check_contrast(self.contrast, list(job.world.values))
        if len(job.world.values) > 1 and not self.contrast:
            raise InputError("With groups, the decision needs contrast = [GROUP, OTHER].")

    def decide(self, job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
        groups = [
            [records[name].sel(group=g).values for name in ("slope_mean", "slope_sd", "people")]
            for g in self.contrast or [""]
        ]
        estimate, sd, people = groups[0]
        if self.contrast:
            estimate, p = (
                estimate - groups[1][0],
                stats.ttest_ind_from_stats(*groups[0], *groups[1], equal_var=False).pvalue,
            )
        else:
            p = 2 * stats.t.sf(
                np.abs(estimate) * np.sqrt(people) / np.maximum(sd, NO_SPREAD), people - 1
            )
        p = np.where(sum(group[1] for group in groups) > NO_SPREAD, p, np.nan)
        return pd.DataFrame({"estimate": estimate, "p": p, "decision": decided(p < self.alpha, p)})

    def true_effect(self, job: HebbJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        world, cycles, groups = (
            job.world,
            np.arange(1, job.design.cycles + 1),
            list(job.world.values),
        )

        def of(number: int) -> float:
            population, means = world.population(job.seed, number), []
            for group in self.contrast or [""]:
                rng, index = (
                    np.random.default_rng(0),
                    np.full(TRUE_SLOPE_PEOPLE, groups.index(group)),
                )
                people = draw_people(
                    world.model,
                    population,
                    index,
                    noise_from(rng, TRUE_SLOPE_PEOPLE),
                )
                means.append(
                    person_slopes(world.model.accuracy(*people, cycles, world.scale), cycles).mean()
                )
            return float(means[0] - sum(means[1:]))

        return (
            np.array([of(int(n)) for n in numbers]) if world.draws else np.full(len(numbers), of(1))
        )

    def null(self, job: HebbJob) -> HebbJob:
        return job.without_effect(self.contrast[1] if self.contrast else None)

    def describe(self) -> str:
        between = " between {} and {}".format(*self.contrast) if self.contrast else " from 0"
        return (
            f"the repeated-minus-filler slope differs{between} in a two-sided t test at "
            f"{self.alpha:g}"
        )


RULES = (Interval, Equivalence, Precision, BayesFactor, ModelChosen, Slopes)
