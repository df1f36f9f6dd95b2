weft_layer(plan
  SOURCES across_ranks.cpp chain.cpp cpu_cost.cpp cut.cpp describe.cpp exchange.cpp field.cpp gpu_cost.cpp graph.cpp
    groupings.cpp iterated.cpp lengths.cpp line_maps.cpp local_chain.cpp long_axis.cpp lower.cpp lower_elementwise.cpp
    pass.cpp planner.cpp recipes.cpp regions.cpp schedule.cpp search.cpp segments.cpp simulate.cpp stage.cpp
    step_load.cpp transfer_cost.cpp window.cpp
  USES spec)
weft_layer(topology SOURCES cores.cpp placement.cpp quotas.cpp survey.cpp
  USES cuda plan starpu LIBRARIES PkgConfig::HWLOC PkgConfig::STARPU)
weft_layer(io
  SOURCES file.cpp hdf5_handle.cpp hdf5_reader.cpp hdf5_writer.cpp mrc.cpp npy.cpp png.cpp raw.cpp store.cpp table.cpp
    tiff_description.cpp tiff_handle.cpp tiff_reader.cpp tiff_writer.cpp volume.cpp
  USES spec LIBRARIES nlohmann_json::nlohmann_json PkgConfig::HDF5 PkgConfig::TIFF PNG::PNG pugixml::pugixml)

weft_layer(host SOURCES memory.cpp stager.cpp USES cpu cuda io LIBRARIES Threads::Threads)

weft_layer(exec
  SOURCES cache_folder.cpp calibration.cpp context.cpp engine.cpp executable.cpp host_links.cpp
    program.cpp run.cpp starpu_session.cpp workspace.cpp
  USES host topology LIBRARIES PkgConfig::STARPU ${CMAKE_DL_LIBS})

add_executable(weft_calibrate exec/calibrate_main.cpp)
set_target_properties(weft_calibrate PROPERTIES
  OUTPUT_NAME calibrate RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
target_link_libraries(weft_calibrate PRIVATE ${CMAKE_DL_LIBS})
# What users link: the public headers and nothing else.
set(api arguments.cpp array.cpp binder.cpp chain_builder.cpp collective.cpp copying.cpp derivative.cpp files.cpp
  iterated_planning.cpp meanings.cpp picture.cpp pipeline.cpp pipeline_planning.cpp plan.cpp planning.cpp
  runtime.cpp stats.cpp stream.cpp trigonometric.cpp)
list(TRANSFORM api PREPEND api/)
add_library(weft SHARED ${api})
add_library(weft::weft ALIAS weft)
add_dependencies(weft weft_calibrate)
weft_show_folder(api root)
target_include_directories(weft PRIVATE ${root} PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/codelets/spec/include>)
target_link_libraries(weft PRIVATE weft_exec)
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_compile_features(weft INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_link_options(weft PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(weft PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
weft_set_warnings(weft)
