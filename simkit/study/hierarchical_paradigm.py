"""What a paradigm gains when its analysis is a hierarchical fit."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from simkit.base.settings import Settings
from simkit.study.paradigm import Paradigm

if TYPE_CHECKING:
    from simkit.study.kinds.base import Kind
    from simkit.study.rules.base import Rule


class HierarchicalParadigm(Paradigm):
    """One whose `fit` is a `Fitting`. It gets the rules and kinds of study that go with that."""

    @property
    def truth(self) -> type[Settings]:
        from simkit.hierarchy.truth import BaseTruth

        return BaseTruth

    @property
    def rules(self) -> Sequence[type[Rule]]:
        from simkit.study.rules.chosen_model import ModelChosen
        from simkit.study.rules.learning import Learning
        from simkit.study.rules.posterior_rules import BayesFactor, Equivalence, Interval, Precision

        every = (Interval, Equivalence, Precision, BayesFactor, Learning, ModelChosen)
        return [rule for rule in every if rule.analysis in self.analyses]

    @property
    def kinds(self) -> Sequence[type[Kind]]:
        from simkit.study.kinds.calibration import Calibration
        from simkit.study.kinds.identifiability import Identifiability
        from simkit.study.kinds.model_recovery import ModelRecovery
        from simkit.study.kinds.recovery import Recovery
        from simkit.study.kinds.robustness import Robustness

        every: list[type[Kind]] = [Recovery, Calibration, ModelRecovery, Identifiability]
        every += [Robustness] if self.worlds else []
        return [kind for kind in every if kind.analysis in self.analyses]

    def truths_of(self, truth: Mapping[str, Any]) -> set[str]:
        from simkit.hierarchy.fitting import Fitting

        fitting = self.analyses["fit"]
        assert issubclass(fitting, Fitting)
        model = fitting.task.find(truth["model"])
        effects = {effect.name for effect in model.all_effects}  # as covariates and order name them
        return fitting.task.names_of(model) | effects | {f"{name}_consistency" for name in effects}
