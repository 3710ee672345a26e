# A sanitizer's own memory would hide what this measures.
if(REHULL_SANITIZE)
  return()
endif()

add_executable(soak clients.c deliver.c model.c soak.c steps.c usage.c)
target_link_libraries(soak PRIVATE test_support)
add_criterion_test(soak soak)

function(add_soak_plugin name)
  add_library(soak_${name} MODULE ${ARGN})
  set_target_properties(soak_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LINKER_LANGUAGE C)
  target_include_directories(soak_${name} PRIVATE ${PROJECT_SOURCE_DIR}/sample_plugins)
  target_link_libraries(soak_${name} PRIVATE rehull::sdk m)
  target_link_options(soak_${name} PRIVATE LINKER:-Bsymbolic)
  add_dependencies(soak soak_${name})
endfunction()

foreach(name combat interactions mana maze motion players view village)
  add_soak_plugin(${name}
    "$<FILTER:$<TARGET_OBJECTS:plugin_sources>,INCLUDE,sample_plugins/${name}/[^/]*$>")
endforeach()

add_soak_plugin(door ${PROJECT_SOURCE_DIR}/sdk/examples/socket/door.c)

foreach(shape RANGE 3)
  add_soak_plugin(herd${shape} herd.c)
  target_compile_definitions(soak_herd${shape} PRIVATE SHAPE=${shape})
endforeach()
