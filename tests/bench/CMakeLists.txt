# Times under a sanitizer would mean nothing, and the count of allocations needs malloc for itself.
if(REHULL_SANITIZE)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE rehull_static)
add_dependencies(bench rehull_cli)
target_compile_definitions(bench PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BENCH_DIR="${CMAKE_CURRENT_BINARY_DIR}"
  REHULL_PROGRAM="$<TARGET_FILE:rehull_cli>"
  COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
  BUILD_TYPE="$<CONFIG>")

# The baselines are compiled as the plugins are.
rehull_plugin_flags(compile link)
target_compile_options(bench PRIVATE ${compile})

find_package(EnTT 3.16 CONFIG QUIET)
if(EnTT_FOUND)
  target_link_libraries(bench PRIVATE EnTT::EnTT)
  target_compile_definitions(bench PRIVATE ENTT_RELEASE="${EnTT_VERSION}")
  # For EnTT's side of the game on two threads.
  find_package(OpenMP QUIET COMPONENTS CXX)
  target_link_libraries(bench PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
endif()

# add_bench_plugin(NAME SOURCE DEFINITION...) makes NAME.so.
function(add_bench_plugin name source)
  rehull_add_plugin(bench_${name} plugins/${source})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(bench_${name} PRIVATE ${ARGN})
  add_dependencies(bench bench_${name})
endfunction()

foreach(name finder game store mover light heavy teams steady lists)
  add_bench_plugin(${name} ${name}.c)
endforeach()
add_bench_plugin(trees trees.c)
add_bench_plugin(descent trees.c PASS_DOWN)
add_bench_plugin(columns1 columns.c WRITTEN=1)
add_bench_plugin(columns10 columns.c WRITTEN=10)
add_bench_plugin(edited1 edited.c BUILD=1)
add_bench_plugin(edited2 edited.c BUILD=2)
add_bench_plugin(widened edited.c BUILD=2 WIDE)

add_library(bench_allocations MODULE plugins/allocations.c)
set_target_properties(bench_allocations PROPERTIES PREFIX "" OUTPUT_NAME allocations)
add_dependencies(bench bench_allocations)

# The sample game, as ../soak builds it.
foreach(name combat interactions mana maze motion players view village)
  add_dependencies(bench soak_${name})
endforeach()

add_test(NAME bench COMMAND bench --smoke)
set_tests_properties(bench PROPERTIES TIMEOUT 400)
