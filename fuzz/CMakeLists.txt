foreach(name fuzz_formats fuzz_jpeg fuzz_native)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE jpeg_oracle)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

add_executable(write_jpeg_seeds write_jpeg_seeds.cc)
target_link_libraries(write_jpeg_seeds PRIVATE jpeg_oracle)

add_test(NAME Fuzz.WriteJpegSeeds
         COMMAND sh -c "rm -rf corpus && $<TARGET_FILE:write_jpeg_seeds> corpus")
add_test(NAME Fuzz.Jpeg COMMAND fuzz_jpeg -seed=1 -runs=20000 -verbosity=0 corpus)
add_test(NAME Fuzz.Native COMMAND fuzz_native -seed=1 -runs=800 -max_len=32 -len_control=0
                                  -malloc_limit_mb=4096 -verbosity=0)
add_test(NAME Fuzz.Formats
         COMMAND sh -c "rm -rf formats && cp -r ${CMAKE_CURRENT_SOURCE_DIR}/seeds formats && \
                        $<TARGET_FILE:fuzz_formats> -seed=1 -runs=6000 -malloc_limit_mb=4096 \
                        -verbosity=0 formats")
set_tests_properties(Fuzz.WriteJpegSeeds PROPERTIES FIXTURES_SETUP jpeg_seeds)
set_tests_properties(Fuzz.Jpeg PROPERTIES FIXTURES_REQUIRED jpeg_seeds)
set_tests_properties(Fuzz.Native PROPERTIES COST 100)  # The longest starts first.
