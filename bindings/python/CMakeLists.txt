find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package can be imported from the build's python/ folder.
set(package ${PROJECT_BINARY_DIR}/python/weft)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft weft/*.py weft/py.typed)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${source} ${package}/${source} SYMBOLIC)
endforeach()

nanobind_add_module(_native NB_SUPPRESS_WARNINGS module.cpp pipeline.cpp view.cpp)
target_link_libraries(_native PRIVATE weft::weft)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
weft_set_warnings(_native)
nanobind_add_stub(weft_stub MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package} DEPENDS _native
  INCLUDE_PRIVATE)

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION .)
  install(FILES ${package}/_native.pyi DESTINATION .)
  # A wheel holds no links, so each name of the library would be a copy.
  set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
