"""One Optimizer, used from several threads."""

from concurrent.futures import ThreadPoolExecutor

import natevo
import pytest

PROBLEMS = [{}, {"constraints": {"type": "ineq", "fun": lambda x: x[0] + 9}}]


def values(points):
    return (points * points).sum(axis=1)


@pytest.mark.parametrize("options", PROBLEMS)
@pytest.mark.parametrize("overtaken_by", [1, 3])
def test_a_tell_for_a_generation_that_another_thread_told_is_refused(options, overtaken_by):
    opt = natevo.Optimizer([3, 4], seed=1, **options)
    with ThreadPoolExecutor(1) as other:
        stale = other.submit(opt.ask).result()
        for _ in range(overtaken_by):
            opt.tell(values(opt.ask()))
        current = opt.ask()
        with pytest.raises(RuntimeError, match="another thread"):
            other.submit(opt.tell, values(stale)).result()
        assert opt.result.nit == overtaken_by
        assert (other.submit(opt.ask).result() == current).all()
        other.submit(opt.tell, values(current)).result()
    assert opt.result.fun == values(opt.result.x[None])[0]


@pytest.mark.parametrize("options", PROBLEMS)
def test_any_thread_may_tell_what_another_asked(options):
    opt = natevo.Optimizer([3, 4], seed=1, **options)
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for asker, teller in [(first, second), (second, first), (first, first), (first, second)]:
            teller.submit(opt.tell, values(asker.submit(opt.ask).result())).result()
    assert opt.result.nit == 4
