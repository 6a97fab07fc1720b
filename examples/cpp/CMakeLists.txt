cmake_minimum_required(VERSION 3.22)
project(epochs LANGUAGES CXX)

find_package(headrace REQUIRED)
add_executable(epochs epochs.cc)
target_link_libraries(epochs PRIVATE headrace::headrace)
