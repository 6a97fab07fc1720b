include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/headrace)
install(TARGETS headrace EXPORT headraceTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/headrace TYPE INCLUDE)
install(EXPORT headraceTargets NAMESPACE headrace:: DESTINATION ${package_folder})
write_basic_package_version_file(headraceConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/headraceConfig.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/headraceConfigVersion.cmake
        DESTINATION ${package_folder})
