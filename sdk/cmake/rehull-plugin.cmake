# rehull_add_plugin(NAME SOURCE...) makes the target NAME, which builds NAME.so as `rehull build`
# would. It is an ordinary MODULE library, to which target_link_libraries and the like can add.

# The flags of `rehull build`, which rehull-plugin.pc has too. A test compares all three.
function(rehull_plugin_flags optimise compile link)
  set(${optimise} -O3 -g PARENT_SCOPE)
  set(${compile} -fPIC -fvisibility=hidden -ffp-contract=off PARENT_SCOPE)
  set(${link} -Wl,-Bsymbolic -lm PARENT_SCOPE)
endfunction()

function(rehull_add_plugin name)
  rehull_plugin_flags(optimise compile link)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_compile_options(${name} PRIVATE
    ${compile}
    # A build type, where the project has one, says how far to optimise.
    "$<$<STREQUAL:$<CONFIG>,>:${optimise}>"
    # g++'s unique symbols would keep an old build mapped, and its variables in use.
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  target_link_libraries(${name} PRIVATE rehull::sdk ${link})

  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder PARENT_PATH parent)
    target_include_directories(${name} PRIVATE ${folder} ${parent})
    if(source MATCHES "\\.c$")
      target_compile_features(${name} PRIVATE c_std_17)
    elseif(source MATCHES "\\.(cc|cpp|cxx)$")
      target_compile_features(${name} PRIVATE cxx_std_17)
    endif()
  endforeach()
endfunction()
