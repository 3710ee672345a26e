# rehull_embed(TARGET NAME FOLDER FILE...) builds files into a target, as `const EmbeddedFile NAME[]`
# (control/embedded.h). Each FILE is named from FOLDER, and is read again when it changes.
function(rehull_embed target name folder)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  cmake_path(ABSOLUTE_PATH folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -Dname=${name} -Dfolder=${folder} "-Dfiles=${ARGN}" -Doutput=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# The command above runs this part.
if(CMAKE_SCRIPT_MODE_FILE)
  set(text "#include \"control/embedded.h\"\n\nconst EmbeddedFile ${name}[] = {\n")
  foreach(file IN LISTS files)
    file(SIZE ${folder}/${file} size)
    file(READ ${folder}/${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND text "    {\"${file}\", \"${bytes}\", ${size}},\n")
  endforeach()
  file(WRITE ${output} "${text}    {NULL, NULL, 0},\n};\n")
endif()
