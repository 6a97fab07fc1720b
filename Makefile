# demo    time the main job, on generated images or on DATA=folder
# test    run every test
# lint    clang-format, clang-tidy, ruff and mypy
# format  apply the formatters, and write the references and the chart in docs
# wheel   build a self-contained wheel into dist/; test-wheel also tries it in new environments
# test-arm  cross-compile for Arm, and run the tests of the kernels under qemu
# fuzz    fuzz the JPEG decoder, the native format and the other parsers, each for FUZZ_SECONDS
# bench   time Headrace beside its peers, on the JPEGs in PHOTOS=folder and on COCO=instances.json
#         (needs micromamba and unshare)

PYTHON ?= python3
FUZZ_SECONDS ?= 1200
PEERS ?= build/peers
BENCH_DATA ?= build/bench-data
BIN := .venv/bin
JOBS := $(shell nproc)

LIBRARIES := libfmt-dev libhwy-dev libjpeg-dev liblz4-dev libpng-dev libwebp-dev libxxhash-dev \
  libzstd-dev libcurl4-openssl-dev libssl-dev libpugixml-dev libisal-dev libprotozero-dev \
  libsimdjson-dev zlib1g-dev
BUILD_PACKAGES := g++ cmake ninja-build pkgconf python3-dev python3-venv $(LIBRARIES)
TEST_PACKAGES := libgtest-dev clang-19 libclang-rt-19-dev llvm-19 chromium openjdk-17-jre-headless \
  clang-format-19 clang-tidy-19

CXX_FOLDERS := include src bindings tests fuzz examples bench
CXX_FILES = $(shell find $(CXX_FOLDERS) -name '*.cc' -o -name '*.h')
PIP_BUILD := $(BIN)/pip install -q --no-deps --no-build-isolation -Cbuild-dir=build/release \
  -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
CLANG_BUILD := -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_BUILD_TYPE=Sanitize -DHEADRACE_TESTS=ON -DHEADRACE_WERROR=ON -DHEADRACE_UNITY=ON

# Optimizing takes longer than the tests that it would speed up. The kernels always get some.
SANITIZE_FLAGS := -O0 -gline-tables-only
fuzz: SANITIZE_FLAGS := -O1 -gline-tables-only

export AWS_EC2_METADATA_DISABLED := true
export DATA PHOTOS COCO

.PHONY: demo test lint format fuzz bench build-tools test-tools test-build address-build \
  threads-build test-packages test-cpp test-python test-address test-threads minio wheel \
  test-wheel test-arm
.NOTPARALLEL:

build-tools:
	@scripts/install_debian_packages.sh $(BUILD_PACKAGES)
	@test -x $(BIN)/pip || { $(PYTHON) -m venv .venv && $(BIN)/pip install -q --upgrade pip; }
	$(BIN)/pip install -q $$(grep -E '^(nanobind|scikit-build-core|numpy|pillow)=' tests/requirements.txt)

test-packages:
	@scripts/install_debian_packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)

test-tools: test-packages build-tools
	$(BIN)/pip install -q --no-compile -r tests/requirements.txt

demo: build-tools
	$(PIP_BUILD) .
ifndef DATA
	$(BIN)/python bench/image_data.py build/demo-images
endif
	$(BIN)/headrace bench "$${DATA:-build/demo-images}"

test: test-cpp test-address test-threads test-python

test-build: test-tools
	$(PIP_BUILD) -Ccmake.define.HEADRACE_TESTS=ON -Ccmake.define.HEADRACE_WERROR=ON .

test-cpp: test-build
	ctest --test-dir build/release --output-on-failure -j $(JOBS)

# The tests' S3 server. Without it they skip, unless HEADRACE_REQUIRE_MINIO is set.
minio:
	@test -x build/minio/bin/minio || ! command -v micromamba >/dev/null || \
	  micromamba create -q -y -p $(CURDIR)/build/minio -c conda-forge minio-server

# Many tests start processes that import PyTorch, which is slow without cached bytecode.
test-python: export PYTHONDONTWRITEBYTECODE :=
test-python: export PYTHONPYCACHEPREFIX := $(CURDIR)/build/pycache
test-python: test-build minio
	$(BIN)/pytest -q -n $$(($(JOBS) + 1)) --dist worksteal -m "not alone"
	$(BIN)/pytest -q -m alone

address-build: test-packages
	cmake -S . -B build/address $(CLANG_BUILD) -DCMAKE_CXX_FLAGS='$(SANITIZE_FLAGS)' \
	  -DHEADRACE_SANITIZE=address,undefined -DHEADRACE_FUZZ=ON
	ninja -C build/address -j $(JOBS) --quiet

test-address: address-build
	ctest --test-dir build/address --output-on-failure -j $(JOBS)

# One SIMD target is enough to find a race.
threads-build: test-packages
	cmake -S . -B build/threads $(CLANG_BUILD) -DHEADRACE_SANITIZE=thread \
	  -DCMAKE_CXX_FLAGS='$(SANITIZE_FLAGS) -DHWY_COMPILE_ONLY_STATIC'
	ninja -C build/threads -j $(JOBS) --quiet

test-threads: threads-build
	ctest --test-dir build/threads --output-on-failure -j $(JOBS) \
	  -R 'Loader|DiskCache|Writer|ReadAhead|Pipeline|Ingest'

wheel: build-tools
	@scripts/install_debian_packages.sh dpkg-dev
	$(BIN)/pip install -q auditwheel patchelf wheel
	scripts/build_wheel.sh

test-wheel: test-build wheel
	$(BIN)/pytest -q tests/wheel

test-arm:
	@scripts/install_debian_packages.sh cmake ninja-build pkgconf g++-aarch64-linux-gnu qemu-user
	scripts/test_arm.sh $(LIBRARIES) libgtest-dev

fuzz: address-build
	build/address/fuzz/write_jpeg_seeds build/jpeg-corpus
	build/address/fuzz/fuzz_jpeg -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/ \
	  build/jpeg-corpus
	build/address/fuzz/fuzz_native -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/ \
	  -max_len=32 -len_control=0 -malloc_limit_mb=4096
	mkdir -p build/formats-corpus
	build/address/fuzz/fuzz_formats -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/ \
	  -malloc_limit_mb=4096 build/formats-corpus fuzz/seeds

lint: test-build
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cp build/release/bindings/_native.pyi python/headrace/
	$(BIN)/mypy
	$(BIN)/python scripts/write_references.py --check
	scripts/tidy.sh build/release

format: test-build
	@clang-format-19 -i $(CXX_FILES)
	$(BIN)/ruff format .
	$(BIN)/python scripts/write_references.py

BENCH_OPTIONS = --photos "$${PHOTOS:?give PHOTOS=folder}" --data $(BENCH_DATA)
bench: test-build minio
	ninja -C build/release features
	bench/install_peers.sh $(PEERS)
	set -e; for part in "" _stores _remote _formats _transforms _scale _interfaces _grid; do \
	  $(BIN)/python bench/run$$part.py $(BENCH_OPTIONS) --peers $(PEERS) $${COCO:+--coco "$$COCO"}; \
	done
	$(BIN)/python bench/figures.py $(BENCH_OPTIONS)
