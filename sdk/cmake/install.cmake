# What `cmake --install` and CPack make. No installed file names the prefix, so the tree can move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The program looks for the SDK in ../include from its own folder.
cmake_path(GET CMAKE_INSTALL_FULL_BINDIR PARENT_PATH beside_program)
cmake_path(APPEND beside_program include)
if(NOT beside_program PATH_EQUAL CMAKE_INSTALL_FULL_INCLUDEDIR)
  message(WARNING "The installed rehull will look for its headers in ${beside_program}, "
                  "but they go to ${CMAKE_INSTALL_FULL_INCLUDEDIR}.")
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rehull)
set(generated ${PROJECT_BINARY_DIR}/sdk)

install(TARGETS rehull_cli rehull_host rehull_host_static rehull_sdk EXPORT rehull-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY sdk/include/rehull TYPE INCLUDE FILES_MATCHING PATTERN *.h)

install(EXPORT rehull-targets NAMESPACE rehull:: DESTINATION ${package_folder})
# Each release keeps the promises of all before it, whatever its major version.
write_basic_package_version_file(${generated}/rehull-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES
  sdk/cmake/rehull-config.cmake sdk/cmake/rehull-plugin.cmake
  ${generated}/rehull-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
rehull_plugin_flags(plugin_compile plugin_link)
string(JOIN " " plugin_cflags ${plugin_compile})
string(JOIN " " plugin_libs ${plugin_link})
string(JOIN " " static_libs ${REHULL_LIBRARY_LDFLAGS})
foreach(name rehull rehull-plugin)
  configure_file(sdk/pkgconfig/${name}.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

configure_file(sdk/shell/rehull.1.in ${generated}/rehull.1 @ONLY)
install(FILES ${generated}/rehull.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES sdk/shell/rehull.bash RENAME rehull
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The rehull project")
  set(CPACK_PACKAGE_DESCRIPTION
    "Save a plugin's source, and the running world takes the new code.\n"
    "This package has the rehull program, the plugin SDK and the embedding library.")
  string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
  # A server that loads finished plugins needs no compiler; linking statically needs the rest.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, cmake, libdw-dev, libjansson-dev, libxxhash-dev, libyajl-dev")
  include(CPack)
endif()
