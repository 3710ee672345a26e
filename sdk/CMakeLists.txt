# rehull::sdk is the headers alone, which is all that a plugin needs.
add_library(rehull_sdk INTERFACE)
add_library(rehull::sdk ALIAS rehull_sdk)
set_target_properties(rehull_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(rehull_sdk INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")

include(cmake/rehull-plugin.cmake)

# The build tree is laid out as an install prefix is, so that the program finds the SDK in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK
  ${CMAKE_CURRENT_SOURCE_DIR}/include/rehull ${PROJECT_BINARY_DIR}/include/rehull SYMBOLIC)
