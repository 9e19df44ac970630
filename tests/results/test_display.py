import pandas as pd

from simkit.results.display import Summary


def test_a_small_number_is_not_shown_as_zero():
    rows = pd.DataFrame({"p": [0.00021, 0.0316, 0.0], "bias": [-0.00004, 123.44, 1.0]})
    shown = repr(Summary("Yes.", rows)).split()
    assert shown == ["Yes.", "p", "bias", "2.1e-04", "-4.0e-05", "0.032", "123.4", "0.000", "1.000"]
