foreach(name fuzz_jpeg fuzz_native)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE jpeg_oracle)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

add_executable(write_jpeg_seeds write_jpeg_seeds.cc)
target_link_libraries(write_jpeg_seeds PRIVATE jpeg_oracle)

add_test(NAME Fuzz.WriteJpegSeeds
         COMMAND sh -c "rm -rf corpus && $<TARGET_FILE:write_jpeg_seeds> corpus")
add_test(NAME Fuzz.Jpeg COMMAND fuzz_jpeg -seed=1 -runs=20000 -verbosity=0 corpus)
add_test(NAME Fuzz.Native COMMAND fuzz_native -seed=1 -runs=3000 -max_len=32 -len_control=0
                                  -malloc_limit_mb=4096 -verbosity=0)
set_tests_properties(Fuzz.WriteJpegSeeds PROPERTIES FIXTURES_SETUP jpeg_seeds)
set_tests_properties(Fuzz.Jpeg PROPERTIES FIXTURES_REQUIRED jpeg_seeds)
