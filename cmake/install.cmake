# The layout is fixed and relative, since Heddle finds its files from the place of its own code.
include(CMakePackageConfigHelpers)

set_target_properties(heddle_systemc_settings PROPERTIES EXPORT_NAME systemc_settings)
install(TARGETS heddle heddle_public_driver heddle_public_systemc heddle_systemc_settings
        EXPORT heddle RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS heddle_icd DESTINATION lib)
# Whatever the build has put there: the translator, its builtins and other helpers.
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/heddle DESTINATION libexec USE_SOURCE_PERMISSIONS)
get_target_property(workloads workloads MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${workloads} DESTINATION libexec/heddle/workloads)

install(DIRECTORY host/include/heddle DESTINATION include)
foreach(header ${detail_headers})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/heddle/detail/${folder})
endforeach()

install(EXPORT heddle NAMESPACE heddle:: FILE heddle-targets.cmake DESTINATION lib/cmake/heddle)
write_basic_package_version_file(heddle-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/heddle-config.cmake ${PROJECT_BINARY_DIR}/heddle-config-version.cmake
        DESTINATION lib/cmake/heddle)

install(DIRECTORY firmware/examples firmware/labs DESTINATION share/heddle USE_SOURCE_PERMISSIONS)
install(DIRECTORY examples ${PROJECT_BINARY_DIR}/share/heddle/fpga DESTINATION share/heddle)
install(DIRECTORY firmware/workloads DESTINATION share/heddle
        FILES_MATCHING PATTERN *.cl PATTERN *.cu PATTERN host EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/heddle)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/heddle)
install(FILES LICENSE DESTINATION share/doc/heddle RENAME copyright)
