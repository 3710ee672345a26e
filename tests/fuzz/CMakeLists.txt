# The manifest's seeds. They are only read, and a small one is mutated to better effect.
function(add_zoo name)
  add_library(${name} MODULE zoo.c)
  target_link_libraries(${name} PRIVATE rehull::sdk)
  target_compile_options(${name} PRIVATE -Os -g0 -fno-sanitize=all -fno-asynchronous-unwind-tables)
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_options(${name} PRIVATE -fno-sanitize=all -nostartfiles
    LINKER:-z,noseparate-code LINKER:-z,norelro ${ARGN})
endfunction()
add_zoo(zoo_plain)
add_zoo(zoo_packed -s LINKER:-z,pack-relative-relocs LINKER:--hash-style=sysv)

add_library(fuzz_targets OBJECT compile.c console.c declarations.c files.c fuzz.c prefabs.c query.c
  recording.c worlds.c zoo.c ../../host/replay/replay.c)
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC rehull_static)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ZOO_PLAIN="$<TARGET_FILE:zoo_plain>" ZOO_PACKED="$<TARGET_FILE:zoo_packed>")

add_executable(test_fuzz replay.c)
target_link_libraries(test_fuzz PRIVATE fuzz_targets test_support)
add_dependencies(test_fuzz zoo_plain zoo_packed)
if(NOT REHULL_SANITIZE MATCHES thread)
  add_criterion_test(fuzz test_fuzz)
endif()

# Every build compiles this, so that it cannot rot and clang-tidy has its flags.
add_library(fuzz_main OBJECT main.c)
target_link_libraries(fuzz_main PRIVATE fuzz_targets)
if(REHULL_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_main fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz zoo_plain zoo_packed)
endif()
