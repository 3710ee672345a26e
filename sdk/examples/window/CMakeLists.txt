cmake_minimum_required(VERSION 3.25)
project(window LANGUAGES C)

if(NOT TARGET rehull::host)
  find_package(rehull 1.1 REQUIRED)
endif()
find_package(SDL2 REQUIRED)

cmake_path(SET game NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../../sample_plugins)
add_executable(window window.c)
target_include_directories(window PRIVATE ${game})
target_link_libraries(window PRIVATE rehull::host SDL2::SDL2)
target_compile_definitions(window PRIVATE
  GAME_FOLDER="${game}"
  REHULL_PROGRAM="$<TARGET_FILE:rehull::cli>"
  REHULL_INCLUDE="$<TARGET_PROPERTY:rehull::sdk,INTERFACE_INCLUDE_DIRECTORIES>")
