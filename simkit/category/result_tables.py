"""Run every stage on one set of trials, and gather the tables in a DataTree."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.category import contrasts, early, states
from simkit.category.pipeline import Pipeline
from simkit.category.prediction import from_analysis
from simkit.results.stacking import as_dataset

# A skipped stage leaves its table with these columns and no rows.
EMPTY = {
    "bic": ["coefficient", "components", "log_likelihood", "bic", "bic_paper", "elbow"],
    "contrasts": contrasts.COLUMNS,
    "early": early.COLUMNS,
    "importance": ["trials", "feature", "importance"],
    "verdicts": ["classifier", "criterion", "earliest_trial", "earliest_by_lower_limit"],
}


def tables_of(run: Pipeline, *, with_detector: bool) -> xr.DataTree:
    skipped: dict[str, str] = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        try:
            yield
        except TooLittleData as error:
            skipped[name] = str(error)

    tables = {name: pd.DataFrame(columns=columns, dtype=float) for name, columns in EMPTY.items()}
    tables |= {"blocks": _blocks(run), "states": _states(run), "participants": _participants(run)}
    if reasons := [str(found) for found in run.gaussian if isinstance(found, TooLittleData)]:
        skipped["states"] = " ".join(reasons)
    scores = {name: run.blocks.score[..., i] for i, name in enumerate(run.coefficients)}
    if bics := {
        name: states.bic_table(x) for name, x in scores.items() if np.isfinite(x).sum() > 1
    }:
        tables["bic"] = pd.concat(bics, names=["coefficient"]).reset_index(0)
    with stage("contrasts"):
        tables["contrasts"] = run.contrasts()
    tables["cumulative"], tables["saturation"] = run.saturation()
    nodes = {}
    with stage("early detection"):
        if run.derives_label:
            tables["label_sweep"] = early.label_sweep(
                run.labelled, run.has_learned, run.analysis, run.seed
            )
        detection = run.detection()
        tables["early"], tables["importance"] = detection.early, detection.importance
        if with_detector and detection.held_out:
            nodes = from_analysis.stored_nodes(run, detection, tables["participants"])
        tables["verdicts"] = early.verdicts(tables["early"], run.analysis.criterion)

    nodes |= {name: as_dataset(table.reset_index(drop=True)) for name, table in tables.items()}
    observed = run.trials[
        [
            name
            for name in ("target", "response", "learner", "accuracy_on_all", *run.groups)
            if name in run.trials
        ]
    ]
    observed.attrs = {
        name: x
        for name, x in run.trials.attrs.items()
        if name in ("notes", "excluded", "paradigm", "choices")
    }
    tree = xr.DataTree.from_dict(nodes | {"observed_data": observed})
    tree.attrs = {
        "skipped": json.dumps(skipped),
        "groups": json.dumps(list(run.groups)),
        "label": "derived" if run.derives_label else "supplied",
        "stopping_criterion": str(run.criterion or ""),
    }
    return tree


def _blocks(run: Pipeline) -> pd.DataFrame:
    person, block = np.nonzero(run.blocks.counted.sum(-1))
    columns: dict[str, Any] = {
        "participant": run.trials.participant.values[person],
        "block": block + 1,
    }

    def add(suffix: str, values: np.ndarray) -> None:
        columns.update(
            {name + suffix: values[person, block, i] for i, name in enumerate(run.coefficients)}
        )

    add("", run.blocks.score)
    add(
        "_state",
        np.array([*states.state_names(run.analysis.states), ""], object)[run.gaussian_state],
    )
    add("_trials", run.blocks.counted)
    for method, state in run.rival_states().items():
        add(f"_state_{method}", np.array([*states.state_names(3), ""], object)[state])
    return pd.DataFrame(columns)


def _states(run: Pipeline) -> pd.DataFrame:
    tables = {}
    markov = run.markov
    weight = markov.occupancy[run.present].mean(0)
    for i, name in enumerate(run.coefficients):
        if isinstance(gaussian := run.gaussian[i], states.States):
            tables["gmm", name] = gaussian.table
        if run.blocks.counted[..., i].any():
            tables["binomial", name] = run.binomial[i][1]
            tables["hmm", name] = pd.DataFrame(
                {"state": states.state_names(3), "mean": markov.model.rates[:, i], "weight": weight}
            )
    table = pd.concat(tables, names=["method", "coefficient"]).reset_index([0, 1])
    table = table.sort_values(
        "method", key=lambda method: method.map(["gmm", "binomial", "hmm"].index), kind="stable"
    )
    return table.reindex(columns=["method", "coefficient", "state", "mean", "variance", "weight"])


def _participants(run: Pipeline) -> pd.DataFrame:
    shares = {
        f"high_share_{name}": run.high_shares[0, :, i] for i, name in enumerate(run.coefficients)
    }
    learning = {
        "learning_trial": run.learning_trials(),
        "trials": run.present.sum(1),
        "learner": run.label,
        "p_learner": run.p_learned(run.analysis.label_threshold),
        "late_accuracy": run.late_accuracy(),
        "stopped_at_criterion": run.stopped,
    }
    return pd.DataFrame(
        {"participant": run.trials.participant.values} | run.groups | shares | learning
    )
