"""What each idea of the quick search is worth: python plan_ideas.py STUDY.toml SIZE

The study is a plan of one Hebb design, and SIZE is near its answer.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from simkit import paradigms
from simkit.study import study_file
from simkit.study.planning.leads import Leads
from simkit.study.planning.question import Question
from simkit.study.prepared import kind_of, prepare
from simkit.study.screening import graded

SHORT, FULL, CYCLES = 60, 15, (10, 15, 20)


def fitted(job, rule, count, *, is_short):
    own, numbers = job.hurried[0] if is_short else job, list(range(1, count + 1))
    own.analyse(own.simulate([count + 1]))  # which compiles
    start = time.process_time()
    table = graded(rule, own, own.analyse(own.simulate(numbers)))
    seconds = (time.process_time() - start) / count
    leads = Leads(Question(lambda _: job, size, size, rule, 0.8, count)).of(size, numbers)
    return table.assign(lead=leads - leads.mean(), seconds=seconds)


def noise(table):
    """The SD of margins, given the leads."""
    return np.std(
        table.margin - np.polyval(np.polyfit(table.lead, table.margin, 1), table.lead), ddof=2
    )


study, size = study_file.load(Path(sys.argv[1])), int(sys.argv[2])
study = study.replace(
    design=study.design | {"cycles": list(CYCLES)}, truth=study.truth | {"cycles": CYCLES[-1]}
)
paradigm = paradigms.find(study.paradigm)
ready = prepare(kind_of(study, paradigm, Path()), paradigm, Path())
rule, jobs = ready.rules[0], [job.sized(size) for job in ready.jobs]
each = [fitted(job, rule, SHORT, is_short=True) for job in jobs]
short, full = each[-1], fitted(jobs[-1], rule, FULL, is_short=False)

# The variance that one fit leaves in the probit of a power of 0.8.
z = stats.norm.ppf(0.8)
of_decision, of_margin = 0.16 / stats.norm.pdf(z) ** 2, 1 + z**2 / 2
left = (noise(short) / short.margin.std()) ** 2
of_both = left + z**2 / 2 * left * (2 - left)
print(f"A margin is worth {of_decision / of_margin:.1f} decisions.")
print(f"With its lead, which explains {1 - left:.0%} of it, {of_decision / of_both:.1f}.")
gap = short.margin[:FULL] - full.margin
print(
    f"A short fit takes {short.seconds[0]:.2f} s, and a full one {full.seconds[0]:.2f}. Its margin "
    f"is {gap.mean():+.2f} +/- {gap.sem():.2f} off, with an SD of {gap.std():.2f}."
)
levels = pd.Series([x.margin.mean() for x in each], CYCLES)
errors = np.array([noise(x) / np.sqrt(SHORT) for x in each])
line = np.vander(np.log(CYCLES), 2)
smoothing = line @ np.linalg.pinv(line)
print("One line over all designs:")
print(
    pd.DataFrame(
        {
            "own level": levels,
            "its error": errors,
            "on the line": smoothing @ levels,
            "error there": np.sqrt(smoothing**2 @ errors**2),
        }
    ).round(2)
)
