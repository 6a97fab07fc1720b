from pathlib import Path
from typing import Any

import tensorflow as tf
from works import Work

from . import Epochs


def prepare(work: Work, folder: Path, fast_idct: bool) -> Epochs:
    features = {
        "image": tf.io.FixedLenFeature((), tf.string),
        "label": tf.io.FixedLenFeature((), tf.int64),
    }
    mean, std = (255 * tf.constant(values) for values in (work.mean, work.std))

    def sample(record: Any) -> Any:
        """Only the crop is decoded."""
        parsed = tf.io.parse_single_example(record, features)
        corner, size, _ = tf.image.sample_distorted_bounding_box(
            tf.io.extract_jpeg_shape(parsed["image"]),
            tf.zeros([1, 0, 4]),
            min_object_covered=0,
            area_range=(0.08, 1),
            use_image_if_no_bounding_boxes=True,
        )
        window, method = tf.concat([corner[:2], size[:2]], 0), "INTEGER_FAST" if fast_idct else ""
        image = tf.io.decode_and_crop_jpeg(parsed["image"], window, 3, dct_method=method)
        image = tf.image.random_flip_left_right(tf.image.resize(image, [work.side] * 2))
        return tf.transpose((image - mean) / std, (2, 0, 1)), parsed["label"]

    auto = tf.data.AUTOTUNE
    records = tf.data.TFRecordDataset(
        sorted(map(str, folder.glob("*.tfrecord"))), num_parallel_reads=auto
    )
    samples = records.shuffle(1000).map(sample, auto, deterministic=False)
    return samples.batch(work.batch_size, drop_remainder=True).prefetch(auto).__iter__
