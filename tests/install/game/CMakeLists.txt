# Another project, which gets rehull from REHULL_URL if that is set, and otherwise finds it installed.
cmake_minimum_required(VERSION 3.25)
project(game LANGUAGES C CXX)
include(CTest)

if(REHULL_URL)
  include(FetchContent)
  FetchContent_Declare(rehull GIT_REPOSITORY ${REHULL_URL} GIT_TAG main)
  FetchContent_MakeAvailable(rehull)
else()
  find_package(rehull 1.0 REQUIRED)
endif()

rehull_add_plugin(spells spells/spells.c)
rehull_add_plugin(race race.cpp)
add_test(NAME spells COMMAND rehull::cli test ${CMAKE_CURRENT_SOURCE_DIR}/spells/spells.rh)

add_executable(game game.c)
target_link_libraries(game PRIVATE rehull::host)
add_executable(game_static game.c)
target_link_libraries(game_static PRIVATE rehull::host_static)
