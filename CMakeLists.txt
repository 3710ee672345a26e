cmake_minimum_required(VERSION 3.25)
project(rehull VERSION 1.1.0 LANGUAGES C DESCRIPTION "A plugin host with hot reload")

# A project that brings this one in keeps its own build type and BUILD_TESTING, and gets no tests.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  option(BUILD_TESTING "Build the tests" ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
option(REHULL_INSTALL "Have `cmake --install` install rehull" ${PROJECT_IS_TOP_LEVEL})
option(REHULL_WERROR "Treat warnings as errors" OFF)
set(REHULL_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

# These hold for this folder and those below it, and reach no parent project.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${REHULL_WERROR})
add_compile_options(-g -Wall -Wextra -Wshadow $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
# The host computes the same on x86-64 and AArch64, down to which entities are within a distance.
add_compile_options(-ffp-contract=off -fsigned-char)
add_compile_definitions(_GNU_SOURCE)
if(REHULL_SANITIZE)
  add_compile_options(
    -fsanitize=${REHULL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${REHULL_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(REHULL_LIBRARY REQUIRED IMPORTED_TARGET jansson yajl libxxhash libdw libelf)
pkg_check_modules(REHULL_CLI REQUIRED IMPORTED_TARGET libedit libmicrohttpd libsystemd)

add_subdirectory(sdk)
add_subdirectory(host)
if(REHULL_INSTALL)
  include(sdk/cmake/install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
