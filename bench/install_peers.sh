#!/usr/bin/env bash
# Installs the peers into environments of their own under $1. Needs micromamba.
set -euo pipefail
root=$(realpath -m "$1")

create() {
  local name=$1
  shift
  micromamba create -q -y -p "$root/$name" -c conda-forge python=3.11 pip "$@"
}

install_torch() {
  create torch pytorch-cpu 'torchvision=*=cpu*' pillow ffmpeg
  "$root/torch/bin/pip" install -q webdataset spdl
  "$root/torch/bin/pip" install -q --no-deps torchdata
}

install_dali() {
  mkdir -p "$root/dali"
  "$root/torch/bin/python" -m venv --system-site-packages "$root/dali"
  "$root/dali/bin/pip" install -q nvidia-dali-cuda120
}

# FFCV compiles against OpenCV 4 and libjpeg-turbo, which it finds through pkg-config.
install_ffcv() {
  create ffcv pytorch-cpu 'torchvision=*=cpu*' 'numpy<2' numba 'libopencv=4.*=headless*' \
    'py-opencv=4' libjpeg-turbo pkg-config setuptools
  local prefix=$root/ffcv
  "$prefix/bin/pip" install -q terminaltables pytorch_pfn_extras fastargs assertpy tqdm psutil 'numpy<2'
  PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig \
    "$prefix/bin/pip" install -q --no-deps --no-build-isolation ffcv
}

# The peers that store data. They share the environment of PyTorch, which most of them load into.
install_stores() {
  mkdir -p "$root/stores"
  "$root/torch/bin/python" -m venv --system-site-packages "$root/stores"
  "$root/stores/bin/pip" install -q deeplake pylance tensorstore litdata
  "$root/stores/bin/pip" install -q --no-deps squirrel-core
  "$root/stores/bin/pip" install -q fsspec msgpack msgpack-numpy ruamel.yaml more-itertools pandas \
    pluggy aiohttp tenacity numba tqdm boto3 s3fs obstore
}

# Its pins conflict with those of the others.
install_mosaic() {
  mkdir -p "$root/mosaic"
  "$root/torch/bin/python" -m venv --system-site-packages "$root/mosaic"
  "$root/mosaic/bin/pip" install -q mosaicml-streaming
}

install_datasets() {
  mkdir -p "$root/datasets"
  "$root/torch/bin/python" -m venv --system-site-packages "$root/datasets"
  "$root/datasets/bin/pip" install -q datasets
}

install_augment() {
  mkdir -p "$root/augment"
  "$root/torch/bin/python" -m venv --system-site-packages "$root/augment"
  "$root/augment/bin/pip" install -q albumentations transformers
}

install_img2dataset() {
  create img2dataset
  "$root/img2dataset/bin/pip" install -q img2dataset
}

install_tensorflow() {
  create tensorflow
  "$root/tensorflow/bin/pip" install -q tensorflow-cpu
}

# Petastorm needs a pyarrow that still has its old data sets.
install_petastorm() {
  create petastorm pytorch-cpu 'torchvision=*=cpu*' pillow 'numpy<2'
  "$root/petastorm/bin/pip" install -q petastorm 'pyarrow<13' 'pandas<2.2' 'numpy<2'
}

for name in torch dali ffcv stores mosaic datasets augment img2dataset tensorflow petastorm; do
  if [[ ! -e $root/$name/installed ]]; then
    "install_$name"
    touch "$root/$name/installed"
  fi
done
