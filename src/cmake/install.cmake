# The default component is the program and the C++ library. The component `wheel` is what a wheel
# holds beside the Python sources.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(modules TARGET ludyn_modules PROPERTY MODULES)
set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/ludyn)

# A program finds the modules through its own run path.
set_target_properties(ludyn_installed_program PROPERTIES
  INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
target_link_options(ludyn INTERFACE
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}>")

install(TARGETS ludyn_installed_program ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS ludyn EXPORT ludyn FILE_SET HEADERS)
install(EXPORT ludyn NAMESPACE ludyn:: FILE ludyn-targets.cmake DESTINATION ${config_directory})
write_basic_package_version_file(ludyn-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES src/cmake/ludyn-config.cmake ${PROJECT_BINARY_DIR}/ludyn-config-version.cmake
  DESTINATION ${config_directory})

if(LUDYN_PYTHON)
  install(TARGETS _core ${modules} DESTINATION ludyn COMPONENT wheel EXCLUDE_FROM_ALL)
  install(FILES ${PROJECT_BINARY_DIR}/python/ludyn/commands.pyi
    DESTINATION ludyn COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
