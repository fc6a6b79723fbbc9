import numpy as np

from leukoflow.learn.calibrate import calibrate
from leukoflow.learn.cell_networks import any_of_gradient
from leukoflow.learn.descent import gradients
from leukoflow.methods.network import Network, logistic, softmax


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    network = Network.random(np.zeros(5), [4, 4, 3], 1.0, rng)
    network.weights = [weight.astype(float) for weight in network.weights]
    network.biases = [rng.normal(size=len(bias)) for bias in network.biases]
    inputs = rng.normal(size=(6, 5))
    allowed = np.array([[1, 0, 0], [0, 1, 1]] * 3, dtype=bool)

    def loss():
        return -np.log(0.02 + (softmax(network(inputs, np.ones(5, dtype=bool))) * allowed).sum(axis=1)).mean()

    found = gradients(network, inputs, lambda scores: any_of_gradient(scores, allowed, 0.02), 0, rng)
    for parameter, slope in zip(network.weights + network.biases, found, strict=True):
        for at in np.ndindex(parameter.shape):
            before = loss()
            parameter[at] += 1e-6
            assert abs((loss() - before) / 1e-6 - slope[at]) < 1e-4


def test_calibration_finds_a_planted_overconfidence():
    rng = np.random.default_rng(0)
    odds = rng.normal(2, 2, 20_000)
    right = rng.random(len(odds)) < logistic(0.5 * odds - 0.3)
    found = calibrate(logistic(odds), right, np.linspace(0, 0.8, len(odds)), np.ones(len(odds)))
    assert abs(found.slope - 0.5) < 0.03
    assert abs(found.intercept + 0.3) < 0.06
    assert abs(found.doublet_threshold - 0.78) < 0.01
