# Each layer is one target that sees only its own headers and those of the layers it names, so that an include which
# crosses a layer fails to build.

function(weft_set_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers>)
endfunction()

# Sets ROOT to an include directory that holds only the folder NAME.
function(weft_show_folder name root)
  set(${root} ${PROJECT_BINARY_DIR}/layers/${name} PARENT_SCOPE)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers/${name})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/layers/${name}/${name} SYMBOLIC)
endfunction()

# weft_layer(NAME [SOURCES ...] [USES layers...] [LIBRARIES ...]) makes weft_NAME from the folder NAME.
function(weft_layer name)
  cmake_parse_arguments(PARSE_ARGN layer "" "" "SOURCES;USES;LIBRARIES")
  weft_show_folder(${name} root)
  list(TRANSFORM layer_USES PREPEND weft_)
  if(NOT layer_SOURCES)
    add_library(weft_${name} INTERFACE)
    target_include_directories(weft_${name} INTERFACE ${root})
    target_link_libraries(weft_${name} INTERFACE ${layer_USES})
    return()
  endif()
  list(TRANSFORM layer_SOURCES PREPEND ${name}/)
  add_library(weft_${name} STATIC ${layer_SOURCES})
  target_include_directories(weft_${name} PUBLIC ${root})
  target_link_libraries(weft_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
  weft_set_warnings(weft_${name})
endfunction()
