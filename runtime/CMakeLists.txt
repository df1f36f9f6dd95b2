weft_layer(plan
  SOURCES chain.cpp cut.cpp describe.cpp field.cpp graph.cpp groupings.cpp iterated.cpp lengths.cpp long_axis.cpp
    lower.cpp lower_elementwise.cpp pass.cpp planner.cpp recipes.cpp regions.cpp schedule.cpp search.cpp simulate.cpp
    stage.cpp task_cost.cpp window.cpp
  USES spec)
weft_layer(topology SOURCES cores.cpp placement.cpp survey.cpp
  USES cuda plan starpu LIBRARIES PkgConfig::HWLOC PkgConfig::STARPU)
weft_layer(io
  SOURCES file.cpp hdf5_handle.cpp hdf5_reader.cpp hdf5_writer.cpp mrc.cpp npy.cpp png.cpp raw.cpp store.cpp table.cpp
    tiff_description.cpp tiff_handle.cpp tiff_reader.cpp tiff_writer.cpp volume.cpp
  USES spec LIBRARIES nlohmann_json::nlohmann_json PkgConfig::HDF5 PkgConfig::TIFF PNG::PNG pugixml::pugixml)

weft_layer(host SOURCES memory.cpp stager.cpp USES cpu cuda io LIBRARIES Threads::Threads)

weft_layer(exec
  SOURCES cache_folder.cpp context.cpp engine.cpp executable.cpp host_links.cpp program.cpp run.cpp starpu_session.cpp workspace.cpp
  USES host topology LIBRARIES PkgConfig::STARPU)
weft_layer(api
  SOURCES arguments.cpp array.cpp binder.cpp chain_builder.cpp copying.cpp derivative.cpp files.cpp
    iterated_planning.cpp meanings.cpp picture.cpp pipeline.cpp pipeline_planning.cpp plan.cpp planning.cpp runtime.cpp stats.cpp stream.cpp
    trigonometric.cpp
  USES exec)
target_include_directories(weft_api PUBLIC include)
target_compile_definitions(weft_api PRIVATE WEFT_VERSION="${PROJECT_VERSION}")

# What users link: the public headers and nothing else.
add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_include_directories(weft INTERFACE include ${PROJECT_SOURCE_DIR}/codelets/spec/include)
target_link_libraries(weft INTERFACE $<LINK_ONLY:weft_api>)
target_compile_features(weft INTERFACE cxx_std_20)
