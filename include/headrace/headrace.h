#pragma once

#include "headrace/dataset.h"
#include "headrace/decoder.h"
#include "headrace/error.h"
#include "headrace/groups.h"
#include "headrace/input.h"
#include "headrace/loader.h"
#include "headrace/location.h"
#include "headrace/simd.h"
#include "headrace/transforms.h"
#include "headrace/versions.h"
#include "headrace/writer.h"
