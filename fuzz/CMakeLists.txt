add_executable(fuzz_jpeg fuzz_jpeg.cc)
target_link_libraries(fuzz_jpeg PRIVATE jpeg_oracle)
target_link_options(fuzz_jpeg PRIVATE -fsanitize=fuzzer)

add_executable(write_jpeg_seeds write_jpeg_seeds.cc)
target_link_libraries(write_jpeg_seeds PRIVATE jpeg_oracle)

add_test(NAME Fuzz.WriteJpegSeeds
         COMMAND sh -c "rm -rf corpus && $<TARGET_FILE:write_jpeg_seeds> corpus")
add_test(NAME Fuzz.Jpeg COMMAND fuzz_jpeg -seed=1 -runs=20000 -verbosity=0 corpus)
set_tests_properties(Fuzz.WriteJpegSeeds PROPERTIES FIXTURES_SETUP jpeg_seeds)
set_tests_properties(Fuzz.Jpeg PROPERTIES FIXTURES_REQUIRED jpeg_seeds)
