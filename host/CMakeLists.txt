include(embed.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The library is compiled once, for all three of its forms.
set(library_sources)
foreach(layer base os json types plan ecs index state persist checkpoints guard schedule api manifest compile image
    plugins loader rewind console runtime)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.c)
  list(APPEND library_sources ${sources})
endforeach()
add_library(rehull_objects OBJECT ${library_sources})
set_target_properties(rehull_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# Neighbouring counters that are stored one by one and then loaded as a vector stall the processor.
target_compile_options(rehull_objects PRIVATE -fno-tree-slp-vectorize)
target_include_directories(rehull_objects PUBLIC .)
target_compile_definitions(rehull_objects PUBLIC REHULL_VERSION="${PROJECT_VERSION}")
target_link_libraries(rehull_objects PUBLIC
  rehull::sdk PkgConfig::REHULL_LIBRARY Threads::Threads ${CMAKE_DL_LIBS} m)

# For the program and the tests, which call its internals.
add_library(rehull_static STATIC)
set_target_properties(rehull_static PROPERTIES
  OUTPUT_NAME rehull_internals ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(rehull_static PUBLIC rehull_objects)

# For embedding. The API only grows, so the SONAME stays.
add_library(rehull_host SHARED)
add_library(rehull::host ALIAS rehull_host)
set_target_properties(rehull_host PROPERTIES
  OUTPUT_NAME rehull EXPORT_NAME host VERSION ${PROJECT_VERSION} SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# It stays mapped after dlclose, because a thread that ran a host calls into it as it ends.
target_link_options(rehull_host PRIVATE -Wl,-z,nodelete
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,--as-needed)
target_link_libraries(rehull_host PUBLIC rehull::sdk PRIVATE rehull_objects)

# The same, static. An archive shows hidden symbols to the linker, where names such as map_find
# would clash with a game's own, so the objects are joined and those symbols made local.
set(join -r -nostdlib)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND join -flinker-output=nolto-rel) # Machine code, even from objects built with -flto.
endif()
add_custom_command(OUTPUT rehull.o
  COMMAND ${CMAKE_C_COMPILER} ${join} $<TARGET_OBJECTS:rehull_objects> -o rehull.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=rh_host_* rehull.o
  DEPENDS rehull_objects $<TARGET_OBJECTS:rehull_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(rehull_host_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/rehull.o)
add_library(rehull::host_static ALIAS rehull_host_static)
set_target_properties(rehull_host_static PROPERTIES
  OUTPUT_NAME rehull EXPORT_NAME host_static LINKER_LANGUAGE C)
# As plain flags, so that find_package asks nothing of those who never link this target.
target_link_libraries(rehull_host_static INTERFACE
  rehull::sdk ${REHULL_LIBRARY_LDFLAGS} pthread ${CMAKE_DL_LIBS} m)

file(GLOB cli_sources CONFIGURE_DEPENDS replay/*.c control/*.c supervisor/*.c cli/*.c)
add_executable(rehull_cli ${cli_sources})
add_executable(rehull::cli ALIAS rehull_cli)
set_target_properties(rehull_cli PROPERTIES OUTPUT_NAME rehull EXPORT_NAME cli)
target_link_libraries(rehull_cli PRIVATE rehull_static PkgConfig::REHULL_CLI)
# That makes the table of library functions read-only. A fault's handler needs it after a wild write.
target_link_options(rehull_cli PRIVATE -Wl,-z,relro -Wl,-z,now)
rehull_embed(rehull_cli plugin_template ../sdk/template
  plugin.c plugin.rh CMakeLists.txt compile_flags.txt)
file(GLOB web_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/control/web
  control/web/[a-z]*.html control/web/[a-z]*.css control/web/[a-z]*.js control/web/[a-z]*.svg)
list(REMOVE_ITEM web_files eslint.config.js)
rehull_embed(rehull_cli web_files control/web ${web_files})
