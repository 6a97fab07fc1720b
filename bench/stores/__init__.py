"""Each module is one way to store data, with whichever of these it can do:

write_arrays(path, arrays, **setting)    array_reader(path) -> row -> array
write_images(path, files, **setting)     image_reader(path) -> row -> the file's bytes
batches(path, shuffle) -> batches of decoded uint8 images
stream(url, work, workers, **setting) -> the images of one epoch, from a folder or S3
"""

import os

ENDPOINT = os.environ.get("AWS_ENDPOINT_URL", "")
BATCH_SIZE = 64
Files = list[tuple[str, int]]
