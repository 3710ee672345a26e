pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC rehull_static PkgConfig::CRITERION)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BINARY_DIR="${PROJECT_BINARY_DIR}"
  REHULL_PROGRAM="${PROJECT_BINARY_DIR}/bin/rehull"
  SANITIZERS="${REHULL_SANITIZE}")

# support/inject.c stands between the code under test and each function that it wraps.
file(STRINGS support/inject.c wrapped REGEX "^WRAP")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/inject.c)
foreach(line IN LISTS wrapped)
  string(REGEX REPLACE "^WRAP[A-Z_]*\\(([a-z0-9_]+),.*" "\\1" function "${line}")
  target_link_options(test_support PUBLIC LINKER:--wrap=${function} LINKER:-u,__wrap_${function})
endforeach()

if(REHULL_SANITIZE MATCHES thread)
  # Into each program itself: from an archive, it would lose to the sanitizer's own rand_r.
  target_sources(test_support INTERFACE support/thread_sanitizer.c)
endif()

# Criterion's exit status misses what goes wrong as a test's process ends, such as a leak, and a
# filter that matches nothing.
function(add_criterion_test name)
  set(seconds 400)
  if(CMAKE_CROSSCOMPILING OR REHULL_SANITIZE)
    set(seconds 2000) # Under an emulator or a sanitizer.
  endif()
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds} FAIL_REGULAR_EXPRESSION
    "(ERROR|WARNING): [A-Za-z]+Sanitizer;crashed during its setup or teardown;Tested: 0 ")
endfunction()

# The sources directly in the folder SUITE are the program test_SUITE.
set(suites base os json types plan ecs persist checkpoints guard schedule index api manifest compile image plugins
  loader rewind console runtime replay control supervisor cli e2e abi)
if(NOT REHULL_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND suites project install aarch64) # These are for the plain build of this machine.
endif()
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.c)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE test_support)
  # That halves the time to compile them. These three have long loops over the library's inline code.
  if(NOT REHULL_SANITIZE AND NOT suite MATCHES "^(types|ecs|index)$")
    target_compile_options(test_${suite} PRIVATE -Og)
  endif()
  if(suite STREQUAL install)
    add_criterion_test(install test_install --jobs 1) # Its second build reuses the first's objects.
  elseif(suite STREQUAL schedule AND REHULL_SANITIZE MATCHES thread)
    # The rest have one thread, and many of them hang a plugin; see docs/testing.md.
    add_criterion_test(schedule test_schedule --filter "@(parallel|enqueue|fences|messages)/*")
  else()
    add_criterion_test(${suite} test_${suite})
  endif()
endforeach()

if(TARGET test_project)
  add_dependencies(test_project rehull_host) # The programs in the docs link with it.
endif()
target_sources(test_cli PRIVATE ../host/cli/pace.c) # No library holds the program's code.
target_sources(test_supervisor PRIVATE ../host/supervisor/fallback.c ../host/supervisor/link.c)

# The inspector's page, in a browser. `./dev test` installs what it needs; without that it is skipped.
find_program(NODE node)
if(NODE AND NOT REHULL_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME web
    COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/web/inspector.mjs $<TARGET_FILE:rehull_cli>)
  set_tests_properties(web PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77
    ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endif()

set(folders fuzz soak)
if(NOT CMAKE_CROSSCOMPILING) # An emulator's speed means nothing.
  list(PREPEND folders bench)
endif()
foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

# Hosts compile the samples and examples for themselves. Building them here too holds them to the
# project's warnings, and gives clang-tidy and editors their flags.
if(NOT REHULL_SANITIZE)
  enable_language(CXX)
  set(CMAKE_CXX_STANDARD 17)
  set(CMAKE_CXX_EXTENSIONS OFF) # Spells out -std, which clang-tidy needs and g++ does not.
  file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS
    ../sample_plugins/*.c ../sdk/template/*.c ../sdk/examples/cpp/*.cpp)
  list(FILTER plugin_sources EXCLUDE REGEX /CMakeFiles/)
  add_library(plugin_sources OBJECT ${plugin_sources})
  set_target_properties(plugin_sources PROPERTIES POSITION_INDEPENDENT_CODE ON) # For soak/.
  target_include_directories(plugin_sources PRIVATE ../sample_plugins)
  target_link_libraries(plugin_sources PRIVATE rehull::sdk)

  pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4)
  add_library(recipe_sources OBJECT ../sdk/examples/lua/script.c ../sdk/examples/thread/ticker.c
    ../sdk/examples/socket/door.c)
  target_link_libraries(recipe_sources PRIVATE rehull::sdk PkgConfig::LUA)

  find_package(SDL2 QUIET)
  if(SDL2_FOUND)
    add_subdirectory(../sdk/examples/window window)
  endif()
endif()
