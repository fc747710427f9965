add_library(ludyn_fmt OBJECT fmt.cpp)
target_include_directories(ludyn_fmt SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# The installed library, which holds the objects of every layer.
add_library(ludyn STATIC)
add_library(ludyn::ludyn ALIAS ludyn)
set(include_directory ${PROJECT_SOURCE_DIR}/include)
file(GLOB public_headers CONFIGURE_DEPENDS
  ${include_directory}/ludyn/*.hpp ${include_directory}/ludyn/analysis/*.hpp)
target_sources(ludyn PUBLIC FILE_SET HEADERS BASE_DIRS ${include_directory} FILES ${public_headers})
target_compile_features(ludyn PUBLIC cxx_std_20)
target_link_libraries(ludyn PUBLIC $<BUILD_LOCAL_INTERFACE:ludyn_fmt>
  PRIVATE Threads::Threads ${MINIZIP_LIBRARY} ${ZLIB_LIBRARY} ${CMAKE_DL_LIBS})

# Each layer, and the layers that it may include.
ludyn_add_layer(support)
ludyn_add_layer(game support)
ludyn_add_layer(formats game)
ludyn_add_layer(analysis formats)
ludyn_add_layer(language formats)
ludyn_add_layer(settings language)
ludyn_add_layer(statistics support)
ludyn_add_layer(compiler language)
ludyn_add_layer(plan compiler settings statistics)
ludyn_add_layer(cpu plan)
ludyn_add_layer(reference plan)
ludyn_add_layer(runtime plan)
ludyn_add_layer(report settings)
ludyn_add_layer(execution analysis cpu reference runtime)
ludyn_add_layer(experiments execution report)
ludyn_add_layer(verify experiments)
ludyn_add_layer(bench experiments)
ludyn_add_layer(reproduce experiments)
ludyn_add_layer(commands verify bench reproduce)
ludyn_add_layer(cli commands)

include(cmake/rule_library.cmake)
ludyn_embed_rule_library(ludyn_language)
add_subdirectory(cpu)
add_subdirectory(cli)
target_compile_definitions(ludyn_settings PRIVATE LUDYN_VERSION="${PROJECT_VERSION}")
