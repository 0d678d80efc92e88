"""Trains one network on the digits that come with scikit-learn, and prints its metrics."""

import json
import sys

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

EPOCHS = 30


def main() -> None:
    request = json.load(sys.stdin)
    genes = request["genes"]

    # Every evaluation gets the same split. Only the training itself follows the seed.
    x, y = load_digits(return_X_y=True)
    x, x_rest, y, y_rest = train_test_split(x / 16, y, test_size=0.5, random_state=0)
    x_valid, x_test, y_valid, y_test = train_test_split(
        x_rest, y_rest, test_size=0.5, random_state=0
    )
    net = MLPClassifier(
        hidden_layer_sizes=[genes["width"]] * genes["depth"],
        activation=genes["activation"],
        learning_rate_init=genes["rate"],
        alpha=genes["decay"],
        random_state=request["seed"],
    )
    curve = []
    for epoch in range(1, EPOCHS + 1):
        net.partial_fit(x, y, classes=range(10))
        curve.append(net.score(x_valid, y_valid))
        print(json.dumps({"progress": epoch / EPOCHS, "status": f"accuracy {curve[-1]:.3f}"}))

    metrics = {
        "validation": curve[-1],
        "test": net.score(x_test, y_test),
        "params": sum(array.size for array in net.coefs_ + net.intercepts_),
        "curve": curve,
    }
    print(json.dumps(metrics))


if __name__ == "__main__":
    main()
