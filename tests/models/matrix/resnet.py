"""ResNet-18 over a framework's own operators, from the weights that fetch.py folds."""

import numpy as np

BATCH, SIDE = 2, 224


def features(images, convolve, relu, pool):
    x = pool(relu(convolve(images, "conv1", 2)))
    for stage in range(1, 5):
        for block in range(2):
            name = f"layer{stage}.{block}"
            stride = 2 if stage > 1 and block == 0 else 1
            shortcut = convolve(x, f"{name}.downsample.0", 2) if stride == 2 else x
            x = relu(convolve(x, f"{name}.conv1", stride))
            x = relu(convolve(x, f"{name}.conv2", 1) + shortcut)
    return x


def for_torch(path):
    import torch
    from torch.nn import functional

    weights = {name: torch.from_numpy(array) for name, array in np.load(path).items()}

    def convolve(x, name, stride):
        kernel = weights[f"{name}.weight"]
        return functional.conv2d(x, kernel, weights[f"{name}.bias"], stride, kernel.shape[2] // 2)

    def classify(images):
        x = features(images, convolve, torch.relu, lambda x: functional.max_pool2d(x, 3, 2, 1))
        return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])

    return classify


def for_tensorflow(path):
    import tensorflow as tf

    weights = {
        name: tf.constant(array.transpose(2, 3, 1, 0) if array.ndim == 4 else array.T)
        for name, array in np.load(path).items()
    }

    def pad(x, width):
        return tf.pad(x, [[0, 0], [width, width], [width, width], [0, 0]])

    def convolve(x, name, stride):
        kernel = weights[f"{name}.weight"]
        x = tf.nn.conv2d(pad(x, kernel.shape[0] // 2), kernel, stride, "VALID")
        return tf.nn.bias_add(x, weights[f"{name}.bias"])

    def pool(x):
        return tf.nn.max_pool2d(pad(x, 1), 3, 2, "VALID")

    @tf.function(autograph=False)
    def classify(images):
        x = tf.reduce_mean(features(images, convolve, tf.nn.relu, pool), (1, 2))
        return x @ weights["fc.weight"] + weights["fc.bias"]

    return classify.get_concrete_function(tf.TensorSpec((BATCH, SIDE, SIDE, 3)))
