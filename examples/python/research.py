"""The paper's rule on a scripted model, with its trace and τ matrix in pandas."""

import pandas

from holobiont import Colony, equations

colony = Colony({"scripted": lambda request: "42"}, policy="paper", seed=0)
with colony.trace() as trace:
    for kind in ["code", "security", "math"] * 5:
        colony.run("Add 17 and 25.", type=kind, expected="42")

print(pandas.DataFrame(trace).kind.value_counts())
print(colony.trails().meta.to_pandas().round(3))
print("Equation 1:", equations.update(tau=0.3, rho=0.1, deposit=0.3))
