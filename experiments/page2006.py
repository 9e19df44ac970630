"""Both conditions of Page et al. (2006): fits, model comparison, and the sham control."""

import simkit

trials = simkit.datasets("page2006")
print(simkit.show(simkit.fit(trials, "results/page2006/fit", by="condition")))
for name, sham in (("compare", False), ("sham", True)):
    result = simkit.compare(trials, f"results/page2006/{name}", by="condition", sham=sham)
    print(f"\n{name}: {simkit.show(result)}")
