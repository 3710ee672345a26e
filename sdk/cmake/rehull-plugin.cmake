# rehull_add_plugin(NAME SOURCE...) makes the target NAME, which builds NAME.so as `rehull build`
# would. It is an ordinary MODULE library, to which target_link_libraries and the like can add.

# The flags of host/compile/toolchain.c that suit any language and compiler. rehull-plugin.pc has
# them too, and a test compares all three.
function(rehull_plugin_flags compile link)
  set(${compile}
    -fPIC -g -Wall -fvisibility=hidden -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off
    -fsigned-char -fstack-protector-strong -fstack-clash-protection
    PARENT_SCOPE)
  set(${link} -Wl,-Bsymbolic -Wl,-z,defs -lm PARENT_SCOPE)
endfunction()

function(rehull_add_plugin name)
  rehull_plugin_flags(compile link)
  list(TRANSFORM compile REPLACE "^-O3$" "$<$<NOT:$<CONFIG:Debug>>:-O3>")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # There clang 14 ignores -fstack-clash-protection, with a warning.
    list(APPEND compile $<$<C_COMPILER_ID:Clang>:-Wno-unused-command-line-argument>)
  endif()
  # clang leaves a sanitizer's functions for the program to supply.
  get_directory_property(options COMPILE_OPTIONS)
  if("${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS} ${options}" MATCHES "-fsanitize")
    list(REMOVE_ITEM link -Wl,-z,defs)
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # That processor divides by zero without a fault.
    list(APPEND compile -fsanitize=integer-divide-by-zero -fsanitize-undefined-trap-on-error)
  endif()

  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE rehull::sdk ${link})
  target_compile_options(${name} PRIVATE
    ${compile}
    $<$<COMPILE_LANGUAGE:C>:-Werror=incompatible-pointer-types>
    $<$<COMPILE_LANGUAGE:C>:-Werror=implicit-function-declaration>
    $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)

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
