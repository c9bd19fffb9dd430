"""x0 as an array of any shape, or as dicts, lists and tuples of arrays."""

import pickle
from collections import OrderedDict, namedtuple

import natevo
import numpy as np
import pytest

Layer = namedtuple("Layer", ["weights", "bias"])
W = np.arange(1.0, 7).reshape(2, 3)
X0 = {"layers": [Layer(W, np.array([7.0, 8])), (np.array([[9.0]]),)], "gain": 10.0}
FLAT = np.arange(1.0, 11)
OPTIONS = {"seed": 1, "max_evals": 200, "method": "crfmnes", "keep_evaluations": True}


def flatten(x, lead=()):
    (weights, bias), (last,) = x["layers"]
    parts = [weights, bias, last, x["gain"]]
    return np.concatenate([np.reshape(part, (*lead, -1)) for part in parts], axis=-1)


def flat_loss(x):
    return np.sum((x - 2) ** 2, axis=-1)


def loss(x):
    return flat_loss(flatten(x))


def assert_same_run(nested, flat):
    np.testing.assert_array_equal(flatten(nested.x), flat.x)
    np.testing.assert_array_equal(flatten(nested.mean), flat.mean)


def test_the_objective_gets_the_structure_as_views_of_one_row():
    x = natevo.Optimizer(X0, seed=1).ask()[0]
    layer, last = x["layers"]
    kinds = [type(part) for part in (x, x["layers"], layer, last, x["gain"])]
    assert kinds == [dict, list, Layer, tuple, float]
    assert (layer.weights.shape, layer.bias.shape, last[0].shape) == ((2, 3), (2,), (1, 1))
    assert layer.weights.base is layer.bias.base is not None


@pytest.mark.parametrize(
    "options", [{}, {"workers": 2}, {"dtype": "float32"}, {"vectorized": True}], ids=str
)
def test_gives_the_run_of_the_flat_vector(options):
    def many(x):
        return flat_loss(flatten(x, x["gain"].shape))

    def one(x):
        return flat_loss(flatten(x).astype(x["layers"][0].bias.dtype))

    nested = natevo.minimize(many if "vectorized" in options else one, X0, **OPTIONS, **options)
    assert_same_run(nested, natevo.minimize(flat_loss, FLAT, **OPTIONS, **options))
    assert loss(nested.evaluations.x[0]) == nested.evaluations.fun[0]


@pytest.mark.parametrize("x0", [W, W.tolist(), W[:, :, None], W.T.copy().T, W[:1].T])
def test_an_array_keeps_its_shape(x0):
    aim = np.arange(np.size(x0)).reshape(np.shape(x0))
    result = natevo.least_squares(lambda x: x - aim, x0, seed=1)
    np.testing.assert_allclose(result.x, aim, atol=1e-6, strict=False)
    assert result.x.shape == aim.shape


@pytest.mark.parametrize("x0", [[1, 2.0], (np.float64(1), np.array(2)), range(1, 3)])
def test_a_flat_sequence_stays_a_vector(x0):
    np.testing.assert_array_equal(natevo.Optimizer(x0).mean, np.array([1.0, 2]), strict=True)


@pytest.mark.parametrize(
    ("sigma0", "flat"),
    [
        (2, [2] * 10),
        ({"layers": 2, "gain": 3}, [2] * 9 + [3]),
        ({"gain": 5, "layers": [([1, 2, 3], 4), 6]}, [1, 2, 3, 1, 2, 3, 4, 4, 6, 5]),
        (X0, FLAT),
        (FLAT, FLAT),
    ],
)
def test_sigma0_once_by_part_or_by_number(sigma0, flat):
    np.testing.assert_array_equal(flatten(natevo.Optimizer(X0, sigma0, method="snes").std), flat)


@pytest.mark.parametrize(
    ("bounds", "lows", "highs"),
    [
        ((0, 20), 0, 20),
        ((None, X0), -np.inf, FLAT),
        (({"layers": 1, "gain": None}, 11), [1] * 9 + [-np.inf], 11),
        ({"layers": (0, 9), "gain": None}, [0] * 9 + [-np.inf], [9] * 9 + [np.inf]),
        (
            {"layers": [((0, W), (7, 8)), (9, 9)], "gain": (3, 11)},
            [0] * 6 + [7, 7, 9, 3],
            [1, 2, 3, 4, 5, 6, 8, 8, 9, 11],
        ),
    ],
)
def test_bounds_once_by_part_or_by_number(bounds, lows, highs):
    box = np.column_stack([np.broadcast_to(end, 10) for end in (lows, highs)])
    nested = natevo.minimize(loss, X0, bounds=bounds, **OPTIONS)
    assert_same_run(nested, natevo.minimize(flat_loss, FLAT, bounds=box, **OPTIONS))


def test_two_pairs_are_read_in_the_way_that_holds_x0():
    points = natevo.Optimizer([W, W], bounds=[(0, 9), (1, 8)], seed=1).ask()
    assert min(second.min() for _, second in points) >= 1


def test_an_array_of_zeros_takes_the_scale_of_the_rest():
    x0 = {"w": np.full(4, 0.02), "b": np.zeros(2), "boxed": np.zeros(1), "shift": 0.0}
    bounds = {"w": None, "b": (-1, None), "boxed": (-8, 8), "shift": None}
    spread = natevo.Optimizer(x0, bounds=bounds, method="snes").std
    np.testing.assert_allclose(np.hstack(list(spread.values())), [0.01] * 6 + [4, 1])


def network():
    rng = np.random.default_rng(0)
    return {"w": rng.normal(0, 0.2, (40, 25)), "b": np.zeros(25), "far": np.array([500.0])}


def test_random_weights_share_one_scale_however_they_are_given():
    flat = np.concatenate(list(network().values()), axis=None)
    spread = natevo.Optimizer(flat, method="snes").std
    assert np.ptp(spread[:-1]) == 0
    np.testing.assert_allclose(spread[[0, -1]], [0.1, 25], rtol=0.1)
    nested = natevo.Optimizer(network(), method="snes").std
    np.testing.assert_array_equal(np.concatenate(list(nested.values()), axis=None), spread)


def test_sizes_of_one_sign_stay_scales():
    sizes = np.logspace(0, 4, 201)
    np.testing.assert_allclose(natevo.Optimizer(sizes, method="snes").std[100:], sizes[100:] / 2)


def test_a_checkpoint_with_a_scale_for_each_weight_resumes_without_it(tmp_path):
    """Earlier versions worked out such a sigma0 for a network, and saved it."""

    def run(max_evals, **options):
        return natevo.minimize(
            lambda p: np.sum(p["w"] ** 2), network(), max_evals=max_evals, seed=1, **options
        )

    sigma0 = {name: np.maximum(abs(part), 0.1) / 2 for name, part in network().items()}
    run(200, sigma0=sigma0, checkpoint=tmp_path / "run")
    assert run(400, checkpoint=tmp_path / "run").fun == run(400, sigma0=sigma0).fun


@pytest.mark.parametrize(
    ("x0", "options", "message"),
    [
        ({"a": [W, "text"]}, {}, r"x0\['a'\]\[1\] is 'text'"),
        (X0, {"sigma0": {"layers": 1}}, "a dict with the keys 'layers', 'gain'"),
        (W, {"sigma0": [1, 2]}, r"sigma0 has shape \(2,\), but there x0 has shape \(2, 3\)"),
        (X0, {"bounds": {"layers": (0, 1, 2), "gain": None}}, r"bounds\['layers'\] is"),
        ([W * 0, W + 3], {"bounds": [(-1, 1), (2, 20)]}, "can be read as"),
    ],
)
def test_a_mismatch_is_named(x0, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        natevo.Optimizer(x0, **options)


def test_constraints_and_known_points_have_the_structure():
    constraint = {"type": "ineq", "fun": lambda x: x["gain"] - 3}
    result = natevo.minimize(loss, X0, constraints=constraint, known=([X0], [loss(X0)]), seed=1)
    np.testing.assert_allclose(flatten(result.x), [2] * 9 + [3], atol=1e-5)


def test_checkpoints_and_pickles(tmp_path):
    path = tmp_path / "run"
    natevo.minimize(loss, X0, checkpoint=path, callback=lambda r: r.nit == 5, **OPTIONS)
    loaded = pickle.loads(pickle.dumps(natevo.Optimizer.load(path, X0)))
    assert type(loaded.ask()[0]) is dict
    np.testing.assert_array_equal(flatten(loaded.mean), natevo.Optimizer.load(path).mean)
    with pytest.raises(natevo.CheckpointError, match="size"):
        natevo.Optimizer.load(path, W)
    resumed = natevo.minimize(loss, X0, checkpoint=path, **OPTIONS)
    assert_same_run(resumed, natevo.minimize(flat_loss, FLAT, **OPTIONS))


def test_anything_that_converts_to_an_array_is_a_leaf():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return W

    mean = natevo.Optimizer(OrderedDict(weight=Tensor())).mean
    assert type(mean) is OrderedDict
    np.testing.assert_array_equal(mean["weight"], W)


def test_a_state_dict_of_pytorch():
    torch = pytest.importorskip("torch")
    network, inputs = torch.nn.Linear(3, 2).double(), torch.eye(3, dtype=torch.float64)

    def error(state):
        network.load_state_dict({name: torch.as_tensor(part) for name, part in state.items()})
        return (network(inputs) - 1).square().sum().item()

    for x0 in (network.state_dict(), dict(network.named_parameters())):
        assert error(natevo.minimize(error, x0, target=1e-10, seed=1).x) <= 1e-10
