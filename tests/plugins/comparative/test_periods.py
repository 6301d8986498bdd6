import pytest

import lcplug
from made import observe, sampling, sawtooth, spotted


def test_the_papers_pipeline_gives_periods_even_those_that_it_smooths_away():
    def slow(time):
        return spotted(time, 17.0)

    stars = {"rr_lyrae": sawtooth, "rotational": slow}
    curves = [
        observe(star, sampling(90), seed=n, id=f"{label} {n}")
        for label, star in stars.items()
        for n in range(8)
    ]
    model = lcplug.train(curves, {c.id: c.id.split()[0] for c in curves}, "barbara2022")
    assert lcplug.classify(curves[::8], model)["period_days"] == pytest.approx([0.55, 17], rel=0.03)
