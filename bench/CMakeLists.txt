add_executable(features EXCLUDE_FROM_ALL features.cc)
target_link_libraries(features PRIVATE headrace)
