"""The Gaussian process against scikit-learn's."""

import json
import subprocess

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

LENGTHS = [0.5, 1.0, 2.0, 4.0]
KERNELS = {
    '"rbf", length: 0.7, variance: 2': 2 * RBF(0.7),
    f'"rbf", length: {LENGTHS}, variance: 1': RBF(LENGTHS),
    '"matern12", length: 1.5, variance: 1': Matern(1.5, nu=0.5),
    '"matern32", length: 1.5, variance: 1': Matern(1.5, nu=1.5),
    '"matern", length: 1.5, variance: 0.5, constant: 3': 0.5 * Matern(1.5, nu=2.5) + 3,
    '["rbf", #{ kind: "matern", length: 3 }], length: 1, variance: 1': RBF(1) + Matern(3, nu=2.5),
}


@pytest.fixture
def printed(program, tmp_path):
    def run(script):
        (tmp_path / "s.rhai").write_text(script)
        command = [program, "run", tmp_path / "s.rhai", "--json"]
        output = subprocess.run(command, capture_output=True, text=True, check=True)
        return [json.loads(line) for line in output.stderr.splitlines()]

    return run


def data(count):
    random = np.random.default_rng(count)
    xs, new = random.normal(size=(count, 4)), random.normal(size=(60, 4))
    ys = 90 + np.sin(xs @ [2, 1, 0.5, 0]) + 0.1 * random.normal(size=count)
    return xs, ys, np.vstack([new, xs[:3]])


@pytest.mark.parametrize("count", [2, 300])
@pytest.mark.parametrize("kernel", KERNELS)
def test_predictions_match_for_a_fixed_kernel(printed, kernel, count):
    xs, ys, new = data(count)
    ours, likelihood = printed(
        f"let gp = fit_gp({xs.tolist()}, {ys.tolist()}, #{{ noise: 1e-3, kernel: {kernel} }});"
        f"print(gp.predict({new.tolist()}).map(|p| [p.mean, p.sd])); print(gp.log_likelihood());"
    )
    theirs = GaussianProcessRegressor(KERNELS[kernel], alpha=1e-3, optimizer=None, normalize_y=True)
    expected = np.transpose(theirs.fit(xs, ys).predict(new, return_std=True))
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-8)
    assert likelihood == pytest.approx(theirs.log_marginal_likelihood_value_, abs=1e-6)


def test_predictions_match_on_encoded_cells(printed):
    xs, ys, new, ours = printed(
        """let pop = evaluate(sample(150)); let others = sample(300);
        print(encode(pop, "onehot")); print(pop.map(|x| x.fitness));
        print(encode(others, "onehot"));
        let options = #{ kernel: "rbf", encoding: "onehot", length: 2, targets: "raw" };
        print(fit_gp(pop, options).predict(others).map(|p| [p.mean, p.sd]));"""
    )
    theirs = GaussianProcessRegressor(RBF(2), alpha=0.05, optimizer=None, normalize_y=True)
    expected = np.transpose(theirs.fit(xs, ys).predict(new, return_std=True))
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-8)


def test_tuning_reaches_the_same_likelihood(printed):
    xs, ys, _ = data(128)
    (ours,) = printed(f"print(fit_gp({xs.tolist()}, {ys.tolist()}).log_likelihood());")
    kernel = 1.0 * Matern(nu=2.5) + WhiteKernel()
    theirs = GaussianProcessRegressor(kernel, normalize_y=True).fit(xs / xs.std(axis=0), ys)
    assert ours == pytest.approx(theirs.log_marginal_likelihood_value_, abs=0.5)
