set(library_sources)
foreach(layer base os layout ecs schedule persist plugin reload console runtime)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.c)
  list(APPEND library_sources ${sources})
endforeach()
add_library(rehull_static STATIC ${library_sources})
set_target_properties(rehull_static PROPERTIES
  OUTPUT_NAME rehull POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(rehull_static PUBLIC . ${PROJECT_SOURCE_DIR}/sdk/include)
target_compile_definitions(rehull_static PUBLIC REHULL_VERSION="${PROJECT_VERSION}")
target_link_libraries(rehull_static PUBLIC PkgConfig::REHULL_LIBRARY Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB cli_sources CONFIGURE_DEPENDS control/*.c cli/*.c)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/main.c)
  add_executable(rehull_cli ${cli_sources})
  set_target_properties(rehull_cli PROPERTIES OUTPUT_NAME rehull)
  target_link_libraries(rehull_cli PRIVATE rehull_static PkgConfig::REHULL_CLI)
endif()

# The build tree is laid out as an install prefix is, so that the program finds the SDK in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/sdk/include/rehull ${PROJECT_BINARY_DIR}/include/rehull SYMBOLIC)
