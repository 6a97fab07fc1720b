find_package(GTest REQUIRED)
include(GoogleTest)

add_library(jpeg_oracle STATIC jpeg_oracle.cc)
target_include_directories(jpeg_oracle PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(jpeg_oracle PUBLIC headrace JPEG::JPEG fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(headrace_tests ${sources})
headrace_unity(headrace_tests)
target_link_libraries(headrace_tests PRIVATE jpeg_oracle GTest::gtest_main PNG::PNG ZLIB::ZLIB)
target_link_options(headrace_tests PRIVATE  # For commit_test.cc.
                    "LINKER:--wrap=pwrite,--wrap=fsync,--wrap=link,--wrap=rename")
gtest_discover_tests(headrace_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

if(NOT HEADRACE_SANITIZE)
  add_test(NAME InstalledPackage.BuildsAndRunsTheExample
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_package_test.sh
                   ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples/cpp)
endif()
