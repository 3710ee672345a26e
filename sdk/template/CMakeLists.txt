# `rehull run` compiles the source by itself. This file builds @NAME@.so, to deploy.
cmake_minimum_required(VERSION 3.25)
project(@NAME@ LANGUAGES C)

find_package(rehull 1.1 REQUIRED)
rehull_add_plugin(@NAME@_plugin @NAME@.c)
set_target_properties(@NAME@_plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME @NAME@ COMMAND rehull::cli test ${CMAKE_CURRENT_SOURCE_DIR}/@NAME@.rh)
