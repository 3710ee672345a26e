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

foreach(suite base os layout ecs schedule persist plugin reload console runtime control e2e abi)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.c)
  if(sources)
    add_executable(test_${suite} ${sources})
    set_target_properties(test_${suite} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(test_${suite} PRIVATE test_support)
    add_test(NAME ${suite} COMMAND test_${suite})
  endif()
endforeach()
