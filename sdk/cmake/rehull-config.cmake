# find_package(rehull) gives:
#   rehull_add_plugin()   builds a plugin
#   rehull::sdk           the headers
#   rehull::host          the shared library, for a program that embeds a host
#   rehull::host_static   the same, static
#   rehull::cli           the program, for add_test and add_custom_command
include("${CMAKE_CURRENT_LIST_DIR}/rehull-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/rehull-plugin.cmake")
