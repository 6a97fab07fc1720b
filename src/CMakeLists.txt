file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(headrace ${sources})
headrace_unity(headrace)
add_library(headrace::headrace ALIAS headrace)
target_compile_features(headrace PUBLIC cxx_std_20)
target_include_directories(headrace
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(headrace PRIVATE
  Threads::Threads JPEG::JPEG PNG::PNG fmt::fmt hwy::hwy CURL::libcurl OpenSSL::Crypto
  pugixml::pugixml simdjson::simdjson ZLIB::ZLIB
  PkgConfig::HEADRACE_COMPRESSION PkgConfig::HEADRACE_WEBP PkgConfig::HEADRACE_XXHASH)

find_path(HEADRACE_PROTOZERO protozero/pbf_reader.hpp REQUIRED)
target_include_directories(headrace SYSTEM PRIVATE ${HEADRACE_PROTOZERO})

# A fused multiply-add would make floats differ from one CPU to the next.
target_compile_options(headrace PRIVATE -ffp-contract=off -fno-math-errno
                                        -fno-semantic-interposition)

# The kernels assume vectors of a fixed size, and at least 128 bits, which the portable EMU128
# target emulates. Highway shuns that target on GCC before 12.3; our tests run it there. AVX3_DL
# stays off, since Highway 1.0.3 compiles it for instructions that it does not detect.
target_compile_definitions(headrace PRIVATE
  HWY_BROKEN_EMU128=0
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

# Debian builds xxHash with run-time dispatch on x86, which hashes three times as fast.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::HEADRACE_XXHASH)
check_cxx_symbol_exists(XXH3_128bits_withSeed_dispatch xxh_x86dispatch.h HEADRACE_XXH_DISPATCH)
if(HEADRACE_XXH_DISPATCH)
  target_compile_definitions(headrace PRIVATE HEADRACE_XXH_DISPATCH)
endif()
