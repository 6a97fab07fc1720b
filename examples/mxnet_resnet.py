"""python examples/mxnet_resnet.py FOLDER

Any framework that takes DLPack can take batches without a copy. MXNet 1.9 needs NumPy 1.
"""

import sys

import numpy as np

import headrace as hr
from headrace import transforms as T

np.bool = bool  # MXNet, which is retired, still uses this name.

import mxnet as mx  # noqa: E402


def main() -> None:
    dataset = hr.open(sys.argv[1])
    recipe = [T.RandomResizedCrop(64), T.RandomHorizontalFlip(), T.ToFloat()]
    loader = hr.Loader(dataset, 32, shuffle=True, transform=recipe, as_tuple=("image", "label"))
    model = mx.gluon.model_zoo.vision.resnet18_v1(classes=len(dataset.classes))
    model.initialize()
    trainer = mx.gluon.Trainer(model.collect_params(), "sgd", {"learning_rate": 0.01})
    for batch in loader:
        images, labels = (mx.nd.from_dlpack(column.__dlpack__()) for column in batch)
        with mx.autograd.record():
            loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(model(images), labels)
        loss.backward()
        trainer.step(len(labels))
        print(f"loss {loss.mean().asscalar():.3f}")


if __name__ == "__main__":
    main()
    mx.nd.waitall()  # MXNet's threads must let go of the batches before Python ends.
