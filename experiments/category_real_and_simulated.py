"""Real and simulated category learners through the same stages, with the same derived label."""

import json

import pandas as pd

import simkit
from simkit.category import Design, Truth
from simkit.category.truth import AGENTS

sources = {name: simkit.datasets(name) for name in ("multiclarid2025", "roark2021", "feng2021")}
sources |= {name: simkit.simulate(Design(), Truth(learners=name), seed=1) for name in AGENTS}

columns = {}
for name, trials in sources.items():
    result = simkit.analyze(trials, derive_label=True)
    people, states, early = (
        simkit.table(result, table) for table in ("participants", "states", "early")
    )
    column = {"people": len(people), "learners by the derived label": people.learner.sum()}
    for row in states.query("method == 'gmm' and state != 'high'").itertuples():
        column[f"{row.coefficient}, {row.state} state"] = row.mean
    column["share of high sensitivity blocks"] = people.high_share_sensitivity.mean()
    column["median learning trial"] = people.learning_trial.median()
    if "early detection" not in json.loads(result.attrs["skipped"]):
        for row in early.query("trials in (40, 200)").itertuples():
            column[f"{row.classifier} after {row.trials} trials"] = row.balanced_accuracy
    columns[name] = column
print(pd.DataFrame(columns).round(2).to_string(na_rep="-"))
